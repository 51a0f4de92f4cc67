# NumPy's rules for indices, masks and shapes, beyond the common cases.

# Index arrays that are neighbours stay in place, and others go first.
# test: reshape(range(120), [2, 3, 4, 5]) => [2, 6, 5]; [6, 3, 5]; [6, 3, 5]; [[20, 25, 30, 35], [101, 106, 111, 116]]
fn placement(a: i64[p, q, r, s]) {
  let i = fill([6], 1)
  (shape(a[:, i, i]), shape(a[i, :, i]), shape(a[0, :, i]), a[[0, 1], [1, 2], :, [0, 1]])
}

# test: [[1, 2, 3], [4, 5, 6]] => [2, 4, 6]; [[4, 5, 6]]; [[1, 3], [4, 6]]
fn masks(a: i64[m, n]) = (a[a % 2 == 0], a[a[:, 0] > 1], a[:, a[0] != 2])

# test: [5, 6, 7] => [7, 5]; [5, 6, 7]; [7, 6, 5]; 0; 0; [6]
fn fromTheEnd(x: i64[n]) = (x[[-1, 0]], x[-9:], x[9:-9:-1], len(x[:-9]), len(x[-9::-1]), x[-2:-1])

# test: [5, 6, 7]; 0 => error: zero
fn noStep(x: i64[n], s: i64) = x[::s]

# A slice k:k + 1 stretches, but is clipped like any other.
# test: [[1, 2], [3, 4]]; 1 => [[2, 4], [12, 16]]; 1
# test: [[1, 2], [3, 4]]; 2 => error: shape
fn column(a: i64[m, n], k: i32) = (a * a[:, k:k + 1], len(a[k:k + 1]))

# test: [[1, 2], [3, 4]] => [[-1, 0], [-1, 0]]; [[-2, -2], [0, 0]]
fn lastStretches(a: i64[m, n]) = (a - a[:, -1:], a - a[-1:])

# test: [] => []
fn lastOfNone(x: i64[n]) = x - x[-1:]

# test: [1, 2, 3]; 5 => 0
fn clippedUnit(x: i64[n], k: i64) = len(x[k:k + 1])

# test: [1, 2, 3, 4] => [[1, 2, 3], [2, 3, 4]]; [321, 432]
fn slicesInLambda(x: i64[n]) = generate([n - 2], i => (x[i:i + 3], sum(x[i:i + 3] * [1, 10, 100])))

# test: range(6); 2 => [[0, 1, 2], [3, 4, 5]]
# test: range(6); 4 => error: shape
# test: range(6); 0 => error: shape
fn openExtent(x: i64[n], k: i64) = reshape(x, [k, -1])

# test: -1 => error: shape
fn negativeExtent(k: i64) = len(fill([k], 0))

# test: 4294967296 => error: shape
fn overflowingSize(k: i64) = size(fill([k, k], 0))

# test: [1, 2, 3] => error: shape
fn unpacks(x: i64[n]) {
  let (a, b) = x
  a + b
}

# test: [1, 2] => error: type
fn floatIndex(x: i64[n]) = x[0.0]

# A shape can be computed with, and is still the same shape.
# test: [[1, 2, 3], [4, 5, 6]] => [3, 2]; [2, 3, 4]; [1, 2]
fn shapes(a: i64[m, n]) = (shape(fill(shape(a)[::-1], 0)), shape(fill(concat((shape(a), [4])), 0)), shape(fill(shape(a) - 1, 0)))

# test: [[1, 2], [3, 4]] => [[1, 2, 0], [3, 4, 0]]; [[7, 7, 7], [2, 1, 2], [4, 3, 4]]; [[4, 1], [2, 3]]; [[4, 3], [2, 1]]
fn moves(a: i64[m, n]) = (
  concat((a, fill([m, 1], 0)), axis=-1),
  pad(a, [[1, 0], [1, 0]], (constant(7), mirror)),
  roll(a, 1),
  reverse(a),
)

# test: [1, 2]; 3 => [0, 3]
fn noFrames(x: i64[n], size: i64) = shape(windows(x, size, 1))

# test: [1, 2] => [[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]; [1.0, 0.5, 2.0]
fn literals(x: f32[n]) = ([[1, 2, 3], [4, 5, 6]] + x[0] / 2, [x[0], 0.5, 2])

# test: [1] => error: type
fn literalMustFit(x: u8[n]) = x[0] + [1, 2, 3, 4, 5, 600]

# test: [[1, 2], [3, 4]] => [[1, 3], [2, 4]]
fn backwards(a: i64[m, n]) = backpermute([n, m], (i, j) => (j, i), a)

# A filter in a lambda has a length of its own, so it can be folded.
# test: [3, 1, 2] => [0, 5, 3]; [0, 2, 1]
fn filterEach(x: i64[n]) = map(v => (sum(x[x > v]), len(filter(w => w > v, x))), x)

# A fold of a filter reads the source, whether or not the filter is also wanted.
# test: [3, -1, 2, -5]; [0.5, 1.5, 2.5, 3.5] => 13; 6.5; 2; 1; 2; 32; [3, 2]; [15, 10]
# test: [-1]; [0.5] => error: empty
fn foldsFilter(k: i64[n], x: f64[n]) {
  let kept = k[k > 0]
  (sum(kept * kept), sum(kept * x[k > 0]), min(kept), argmin(kept), fold((p, q) => q, 0, kept),
   sum(kept * 10 ** range(len(kept))[::-1]), kept, sum(kept[:, None] * kept, axis=1))
}

# test: [3, -1, 2]; [1, 10] => [5, 50]; [5, 50]
fn foldsFilterForEach(k: i64[n], y: i64[m]) = (map(v => sum(k[k > 0] * v), y), sum(map(v => (k * v)[k > 0], y), axis=1))

# test: [5, 6, 7]; -2 => [6, 6, 8]
# test: [5, 6, 7]; 0 => error: zero
fn writesWithStep(x: i64[n], s: i64) {
  var a = x
  a[::s] += 1
  a
}

# The sizes alone settle whether these positions are in range.
# test: [5, 6, 7]; [0, 0, 0, 0, 0, 0] => [5, 5, 6, 6, 7, 7]
# test: [5, 6, 7]; [0, 0, 0, 0, 0, 0, 0] => error: bounds
fn stretched(x: i64[n], y: i64[m]) = generate([m], i => x[i // 2] + y[i])

# test: [1, 2, 3, 4, 5, 6]; [0, 0, 0] => [2, 4, 6]
# test: [1, 2, 3, 4, 5]; [0, 0, 0] => error: bounds
fn thinned(x: i64[n], y: i64[m]) = generate([m], i => x[2 * i + 1] + y[i])
