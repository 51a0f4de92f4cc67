# Passes over short sequences: sharing them, the functions that they take, and where they can stand.

# ---- Consumers share a pass.

# test: [[1, 5], [4, 2], [3, 3]] => [8, 10]; [4, 5]; [[2, 10], [8, 4], [6, 6]]
# test: fill([0, 2], 1) => [0, 0]; [0, 0]; fill([0, 2], 0)
fn shared(s: seq i64[n]) = (foldSeq((+), 0, s), foldSeq(max, 0, s), mapSeq(r => 2 * r, s))

# test: [[1, 2], [3, 4], [5, 6]]; [[1, 0], [0, 1], [1, 1]] => [9, 12]; [6, 10]; [2, 2]
# test: [[1, 2], [3, 4], [5, 6]]; [[1, 0], [0, 1]] => error: shape
fn sharedZip(s: seq i64[n], t: seq i64[n]) =
  (foldSeq((+), 0, s), foldSeq((+), 0, zipWithSeq((*), s, t)), foldSeq((+), 0, t))

# One consumer stops, and the other goes on.
# test: range(100) => 10; 4950
fn sharedBreak(s: seq i64) {
  var some = 0
  for x in s {
    if x == 5 { break }
    if x == 0 { continue }
    some += x
  }
  (some, foldSeq((+), 0, s))
}

# test: [1, 2, 3] => error: read once
fn twoPasses(s: seq i64) {
  let total = foldSeq((+), 0, s)
  foldSeq((+), 0, mapSeq(x => x * total, s))
}

# test: [1, 2, 3] => error: read once
fn passInLoop(s: seq i64) {
  var total = 0
  for k in range(2) { total = foldSeq((+), total, s) }
  total
}

# An array can be read any number of times.
# test: [[1, 2], [3, 6]] => [2.0, 8.0]
fn spread(a: f64[m, n]) {
  let middle = foldSeq((+), 0, toSeq(a)) / m
  foldSeq((+), 0, mapSeq(r => (r - middle) ** 2, toSeq(a)))
}

# ---- Functions

# test: reshape(range(30), [10, 3]) => 10; [13.5, 14.5, 15.5]; [742.5, 742.5, 742.5]
fn moments(a: f64[m, n]) {
  fn join((k, a, p), (l, b, q)) = (k + l, a + (b - a) * l / (k + l), p + q + (b - a) ** 2 * k * l / (k + l))
  foldSeq(join, (0, 0, 0), mapSeq(r => (1, r, fill([n], 0.0)), toSeq(a)))
}

# test: [2, 3, 1, 2, 5]; [1, 1, 4, 0, 2] => 82; [1, 4, 8, 16, 82]
fn affine(a: i64[n], c: i64[n]) {
  let then = (p, q) => (p.0 * q.0, p.1 * q.0 + q.1)
  (foldSeq(then, (1, 0), toSeq((a, c))).1, fromSeq(scanSeq(then, (1, 0), toSeq((a, c)))).1)
}

# test: 11 => [1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89]
fn fibonacci(n: i64) = fromSeq(scanSeq((@), [[1, 0], [0, 1]], generateSeq(n, i => [[1, 1], [1, 0]])))[:, 0, 1]

# test: [[1, 2], [3, 4]] => error: shape
fn growing(a: i64[m, n]) = foldSeq((p, q) => concat((p, q)), 0, toSeq(a))

# test: [[1, 2], [3, 4]] => error: foldSeg
fn ragged(a: i64[m, n]) = fromSeq(mapSeq(r => filter(x => x > 1, r), toSeq(a)))

# test: [1, 2, 3] => 6
# test: [1, -2, 3] => error: positive
fn asserted(a: i64[n]) = foldSeq((+), 0, mapSeq(x => { assert(x > 0, "not positive"); x }, toSeq(a)))

# test: [1, 2] => error: sequence
fn notOne(a: i64[n]) = foldSeq((+), 0, a)

# ---- Frames of a vector

# test: range(11); 4; 3 => [6, 18, 30]
# test: range(11); 2; 4 => [1, 9, 17]
# test: range(3); 4; 1 => []
fn frames(x: i64[n], size: i64, step: i64) = mapSeq(sum, toSeq(windows(x, size, step)))

# test: range(12); 3 => [18, 22, 26]; [21, 24]
fn regrouped(x: i64[n], k: i64) =
  (foldSeq((+), 0, toSeq(reshape(x, [-1, k]))), foldSeq((+), [-9, -12], toSeq(reshape(x, [-1, 2]))))

# ---- Places

fn doubled(s: seq f32[n]) -> seq f32[n] = mapSeq(r => 2 * r, s)

# test: [[1, 2], [3, 4]] => [[2.0, 4.0], [6.0, 8.0]]
fn declared(a: i8[m, n]) = doubled(toSeq(a))

# test: [[1, 2], [3, 4], [5, 6]] => [[9, 12], [18, 24]]; [[[1, 2], [3, 8], [15, 48]], [[2, 4], [6, 16], [30, 96]]]
fn inLambda(a: i64[m, n]) = generate([2], k => (
  foldSeq((+), 0, mapSeq(r => r * (k + 1), toSeq(a))),
  fromSeq(scanSeq((p, q) => reverse(reverse(p) * reverse(q)), k + 1, toSeq(a)))))

# test: reshape(range(12), [2, 3, 2]) => [[6, 9], [24, 27]]
fn nested(a: i64[p, q, r]) = fromSeq(mapSeq(plane => foldSeq((+), 0, toSeq(plane)), toSeq(a)))

# test: [1, 2, 3] => 36
fn everyPair(a: i64[n]) {
  var total = 0
  for x in toSeq(a) { total += foldSeq((+), 0, mapSeq(y => x * y, toSeq(a))) }
  total
}

# test: [1, 2, 3]; 3 => 6
# test: [1, 2, 3]; 4 => -1
fn guarded(a: i64[n], k: i64) = if k <= n { foldSeq((+), 0, generateSeq(k, i => a[i])) } else { -1 }

# test: [1, 2, 3]; [true, false] => error: bounds
# test: [1, 2, 3]; [false, false] => [-1, -1]
fn masked(a: i64[n], chosen: bool[k]) = where(chosen, foldSeq((+), 0, generateSeq(4, i => a[i])), -1)

# test: [[0, 0], [10, 10], [1, 1], [9, 9], [2, 2]]; [[0, 0], [5, 5]] => [[1.0, 1.0], [9.5, 9.5]]
fn kmeans(points: f32[n, d], first: f32[k, d]) {
  var centres = first
  for turn in range(3) {
    let owners = mapSeq(p => f32(range(k) == argmin(sum((centres - p) ** 2, axis=1))), toSeq(points))
    let sums = foldSeq((+), 0, zipWithSeq((own, p) => own[:, None] * p, owners, toSeq(points)))
    centres = sums / foldSeq((+), 0, owners)[:, None]
  }
  centres
}

# Neither pass takes on the other's guard.
# test: [1, 2, 3]; [false, false] => [-1, -1]; 3
fn halfMasked(a: i64[n], chosen: bool[k]) =
  (where(chosen, foldSeq((+), 0, mapSeq(x => a[x], toSeq(a))), -1), foldSeq(max, 0, toSeq(a)))

# ---- Types and shapes at the edges

# test: [[1, 2], [3, 4]] => [[1.0, 2.0], [4.0, 6.0]]
fn halfScan(a: bf16[m, n]) = scanSeq((+), 0, toSeq(a))

# test: [[1j, 2], [3, 4]] => [3j, 8]; [3 + 1j, 6]
fn complexes(a: c64[m, n]) = (foldSeq((*), 1, toSeq(a)), foldSeq((+), 0, toSeq(a)))

# test: [[true, false], [true, true]] => [true, false]; [2, 1]; [true, true]
fn bools(a: bool[m, n]) = (foldSeq((&&), true, toSeq(a)), foldSeq((+), 0, toSeq(a)), foldSeq((|), false, toSeq(a)))

# test: [[1, 2], [3, 4]] => [4.5, 6.5]
fn weakSeed(a: i32[m, n]) = foldSeq((+), 0.5, toSeq(a))

# test: fill([3, 0], 1) => fill([3, 0], 1); []
fn emptyRows(a: i64[m, n]) = (toSeq(a), foldSeq((+), 0, toSeq(a)))

# test: [[1, 2], [3, 4], [5, 6]] => [1, 2, 3, 4, 5, 6]; [9, 12]; [6, 4, 2]
fn growsShared(a: i64[m, n]) {
  let t = foldSeq((+), 0, toSeq(a))
  var all = fill([0], 0i64)
  var last = fill([0], 0i64)
  for r in toSeq(a) { all = concat((all, r)) }
  for r in toSeq(a) { last = concat((r[1:], last)) }
  (all, t, last)
}

# test: [3, 0, 1, 5] => [6, 2, 10]; 9
fn ofFilter(a: i64[n]) { let s = toSeq(filter(x => x > 0, a)); (mapSeq(x => 2 * x, s), foldSeq((+), 0, s)) }

# test: [[5, 1, 9], [2, 8, 3], [7, 7, 0]] => [9, 8, 7]
fn top(a: i64[m, n]) = foldSeq((p, q) => sort(concat((p, q)), descending=true)[:n], 0, toSeq(a))

# test: [1, 2, 3] => [1, 4, 10]; [2, 7, 16]
fn scanScan(a: i64[n]) { let s = scanSeq((+), 0, toSeq(a)); let t = scanSeq((+), 0, s); (t, zipWithSeq((+), s, t)) }

# test: [1, 2, 3]; [0, 1, 3] => [1, 5]
fn raggedIn(a: i64[n], o: i64[k]) = generate([k - 1], i => foldSeq((+), 0, toSeq(a[o[i]:o[i + 1]])))

# test: [[1, 2], [3, 4]] => [[1, 2], [3, 4]]; [[4, 6], [4, 6]]
fn sharedCapture(a: i64[m, n]) = (toSeq(a), mapSeq(r => foldSeq((+), 0, toSeq(a)), toSeq(a)))

# A pass's result is used both under a mask and plainly.
# test: [[1, 2], [3, 5]] => [4, 7]; [0, 7]
fn usedUnderMask(a: i64[m, n]) {
  let total = foldSeq((+), 0, toSeq(a))
  (total, permute((+), fill([2], 0), total % 2, total, where=range(n) > 0))
}

# A masked loop reads the result of a pass.
# test: [1, 2, 0]; [true, false] => [3, -1]
# test: [1, 2, 3]; [false, false] => [-1, -1]
# test: [1, 2, 3]; [false, true] => error: bounds
fn maskedReader(a: i64[n], chosen: bool[k]) {
  fn total(v) { var t = 0i64; for x in v { t += x }; t }
  where(chosen, total(fromSeq(mapSeq(x => a[x], toSeq(a)))), -1)
}

# test: [[1, 2], [3, 4]]; [10, 100]; [true, false] => [310, 420]; [true, false]
# test: [[1, 2], [3, 4]]; [10]; [true, false] => error: shape
fn ofTuples(s: seq (f32[n], (i32, bool))) = (foldSeq((+), 0, mapSeq(e => e.0 * e.1.0, s)), mapSeq(e => e.1.1, s))

# A function that works number by number, but does not commute; and one that only looks as if it did.
# test: [[2, 1], [3, 5], [1, 2]]; [[1, 0], [1, 1], [4, 3]]; 100 => [8, 5]; [[1, 0], [4, 1], [8, 5]]; [6, 3]
fn byNumber(a: i64[m, n], c: i64[m, n], top: i64) {
  let then = (p, q) => (p.0 * q.0, min(p.1 * q.0 + q.1, top))
  let either = (p, q) => where(range(n) == 0, p + q, max(p, q))
  (foldSeq(then, (1, 0), toSeq((a, c))).1, fromSeq(scanSeq(then, (1, 0), toSeq((a, c)))).1, foldSeq(either, 0, toSeq(c)))
}

# Every length of a tree of pairs, on tuples.
# test: 1 => true
# test: 2 => true
# test: 7 => true
# test: 8 => true
# test: 45 => true
fn tree(n: i64) {
  let (counts, sums) = fromSeq(scanSeq((p, q) => (p.0 + q.0, p.1 + q.1 + p.0 * [q.0, 0]), 0, generateSeq(n, i => (1, [0, i]))))
  all(counts == range(n) + 1) && all(sums == cumsum(range(n))[:, None])
}
