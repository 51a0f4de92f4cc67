# Products that are large enough for a library. Their elements are small integers, so they must equal the same
# product of integers, which is always a fold.

fn numbers(seed, extents) = materialize(reshape((range(size(fill(extents, 0))) + seed) ** 2 % 1009 % 9 - 4, extents))

fn agrees(a, b, view, other) = all(view(materialize(f32(a))) @ other(materialize(f32(b))) == view(a) @ other(b))

fn same(a) = a

# test: 33; 41; 50 => true; true; true; true
fn flags(m: i64, k: i64, n: i64) = (
  agrees(numbers(1, [m, k]), numbers(2, [k, n]), same, same),
  agrees(numbers(1, [k, m]), numbers(2, [k, n]), transpose, same),
  agrees(numbers(1, [m, k]), numbers(2, [n, k]), same, transpose),
  agrees(numbers(1, [k, m]), numbers(2, [n, k]), transpose, transpose),
)

# Offsets and leading dimensions; and views that no library takes.
# test: reshape(range(9090) ** 2 % 1009 % 9 - 4, [90, 101]) => true; true; true; true
fn views(x: f64[m, n]) {
  let check = (f, g) => all(f(x) @ g(x) == f(i64(x)) @ g(i64(x)))
  (
    check(a => a[3:50, 1:42], a => transpose(a[::2, 7:48])),
    check(a => a[:, :80:2], a => a[:40, ::3]),
    check(a => reverse(a, axis=0), a => transpose(reverse(a, axis=1))),
    check(a => windows(flatten(a)[:200], 40, 1), a => roll(a[:40], 3, axis=1)),
  )
}

# A batch on either side, on both, and across the two.
# test: 3; 20; 35; 32 => true; true; true; true; true; true
fn batches(p: i64, m: i64, k: i64, n: i64) = (
  agrees(numbers(1, [p, m, k]), numbers(2, [k, n]), same, same),
  agrees(numbers(1, [m, k]), numbers(2, [p, k, n]), same, same),
  agrees(numbers(1, [p, k, m]), numbers(2, [k, n]), a => transpose(a, [0, 2, 1]), same),
  agrees(numbers(1, [2, p, m, k]), numbers(2, [2, p, k, n]), same, same),
  agrees(numbers(1, [p, m, k]), numbers(2, [2, k, n]), a => a[:, None], same),
  agrees(numbers(1, [m, p, k]), numbers(2, [k, n, p]), a => transpose(a, [1, 0, 2]), b => transpose(b, [2, 0, 1])),
)

# test: reshape(range(2000) ** 2 % 1009 % 9 - 4, [40, 50]); reshape(range(3000) ** 2 % 1009 % 9 - 4, [60, 50]) => true; true; true
fn spellings(a: f32[m, k], b: f32[n, k]) {
  let right = i64(a) @ transpose(i64(b))
  (
    all(generate([m, n], (i, j) => sum(a[i] * b[j])) == right),
    all(transpose(sum(b[:, None] * a, axis=2)) == right),
    all(generate([m], i => b @ a[i]) == right),
  )
}

fn complexAgrees(type, n, f, g) {
  let (p, q, r, s) = (numbers(1, [n, n]), numbers(2, [n, n]), numbers(3, [n, n]), numbers(4, [n, n]))
  let (a, b) = materialize((f(type(complex(f64(p), f64(q)))), g(type(complex(f64(r), f64(s))))))
  let parts = z => (i64(real(z)), i64(imag(z)))
  let ((w, x), (y, z)) = (parts(f(a)), parts(g(b)))
  all(f(a) @ g(b) == complex(f64(w @ y - x @ z), f64(w @ z + x @ y)))
}

# test: 41 => true; true; true; true; true
fn complexes(n: i64) {
  let adjoint = a => conj(transpose(a))
  (
    complexAgrees(c64, n, same, same),
    complexAgrees(c64, n, adjoint, transpose),
    complexAgrees(c128, n, same, adjoint),
    complexAgrees(c128, n, conj, a => transpose(conj(a))),
    complexAgrees(c64, n, same, real),
  )
}

# A sum in f16 would stop at 2048, and one in bf16 at 256.
# test: fill([8, 4096], 1.0) => 4096.0; 4096.0; 4096.0; 4097.0
fn halves(a: f16[m, k]) {
  let b = materialize(bf16(a))
  (f32(min(a @ transpose(a))), f32(min(b @ transpose(b))), min(a @ transpose(b)), min(f32(a[:, 1:]) @ f32(transpose(a[:, 1:]))) + 2)
}

# test: reshape(range(2304) ** 2 % 1009 % 9 - 4, [48, 48]); 2; -3 => true; true; true; true; true
# test: reshape(range(2304) ** 2 % 1009 % 9 - 4, [48, 48]); 0; 0 => true; true; true; true; true
fn scales(a: f32[n, n], p: f32, q: f32) {
  let (b, c) = (a + 1, materialize(transpose(a)))
  let exact = (x, y) => f32(i64(x) @ i64(y))
  (
    all(materialize(p * (a @ a) + q * c) == p * exact(a, a) + q * c),
    all(materialize(c - a @ b) == c - exact(a, b)),
    all(materialize((b @ a) * p - a) == exact(b, a) * p - a),
    all(materialize(b @ b + c @ c) == exact(b, b) + exact(c, c)),
    all(materialize(c @ a + a[0]) == exact(c, a) + a[0]),
  )
}

fn scalesAgree(type, n, p, q) {
  let (a, b, c) = (numbers(1, [n, n]) % 2, numbers(2, [n, n]) % 2, numbers(3, [n, n]))
  let (x, y, z) = materialize((type(a) * q, type(b), type(c) * p))
  let both = materialize(p * (x @ y) - z * q) == p * q * type(a @ b - c)
  all(both) & all(materialize(z - y @ x) == p * type(c) - q * type(b @ a))
}

# test: 41; 2; -1; 2 - 1j; 3j => true; true; true; true
fn scalesOfEachType(n: i64, p: f16, q: f16, z: c64, w: c64) = (
  scalesAgree(f16, n, p, q),
  scalesAgree(bf16, n, bf16(p), 2),
  scalesAgree(c64, n, z, w),
  scalesAgree(c128, n, 2, c128(z)),
)

fn biasAgrees(type, a, b, view, other) {
  let c = numbers(3, [shape(other(b))[-1] + 1])
  let (x, y, z) = materialize((type(a), type(b), type(c)))
  all(materialize(view(x) @ other(y) + z[:-1]) == view(a) @ other(b) + c[:-1])
}

# test: 72; 24; 40 => true; true; true; true; true; true
# test: 75; 23; 41 => true; true; true; true; true; true
fn biases(m: i64, k: i64, n: i64) {
  let (a, b) = (numbers(1, [m, k]), numbers(2, [k, n]))
  let (x, y, z) = materialize((f32(a), f32(b), f32(b[0])))
  (
    biasAgrees(f16, numbers(1, [k, m]), b, transpose, same),
    biasAgrees(bf16, a % 2, numbers(2, [n, k]), same, transpose),
    biasAgrees(f32, numbers(1, [m + 1, k + 1]), numbers(2, [k, n + 1]), a => a[1:, 1:], b => b[:, 1:]),
    biasAgrees(f16, numbers(1, [3, k, m]), b, a => transpose(a, [0, 2, 1]), same),
    all(materialize(reverse(z) - 2 * (x @ y)) == reverse(b[0]) - 2 * (a @ b)),
    all(materialize((x + 1) @ y - z) == (a + 1) @ b - b[0]),
  )
}

# The ReLU of some of cuBLASLt's kernels would give 0.
# test: 64; 32; 40 => 40
fn reluKeepsNan(m: i64, k: i64, n: i64) {
  let (a, b) = materialize((generate([m, k], (i, j) => where(i + j == 0, nan, 1f32)), fill([k, n], 1f32)))
  sum(isnan(materialize(max(a @ b + b[0], 0))))
}

# A factor of 0 hides no NaN, in the product or in what is added to it.
# test: 48; 0; 1 => 95; 1
# test: 48; 1; 0 => 95; 1
fn keepsNan(n: i64, p: f32, q: f32) {
  let (a, ones) = materialize((generate([n, n], (i, j) => where(i + j == 0, nan, 1f32)), fill([n, n], 1f32)))
  (sum(isnan(materialize(p * (a @ a) + q * ones))), sum(isnan(materialize(p * (ones @ ones) + q * a))))
}

# test: reshape(range(5808) ** 2 % 1009 % 3 - 1, [3, 44, 44]) => true; true
fn inLoops(a: f64[p, n, n]) {
  fn powers(m, count) {
    var total = m
    for t in range(count) { total += total @ m }
    total
  }
  var (sum, exact) = (a[0], i64(a[0]))
  for t in range(p) {
    sum += a[t] @ a[t]
    exact += i64(a[t]) @ i64(a[t])
  }
  (all(sum == exact), all(generate([p], i => powers(a[i], i) == powers(i64(a[i]), i))))
}

# The count of terms depends on the data, and may be 0.
# test: fill([30, 20], 1.0); 0 => 30.0; 30.0
# test: fill([30, 20], 1.0); 2 => 0.0; 0.0
fn chosenRows(a: f32[m, n], least: f32) {
  let rows = a[a[:, 0] > least]
  let gram = transpose(rows) @ rows
  (min(gram), max(gram))
}

# No library can be called where an extent varies with the outer index.
# test: fill([100, 40], 1.0); [0, 30, 100] => [48000.0, 112000.0]
fn ragged(a: f32[m, n], edges: i64[k]) = generate([k - 1], s => {
  let rows = a[edges[s]:edges[s + 1]]
  sum(transpose(rows) @ rows)
})

# test: fill([5, 44, 44], 1.0) => 220.0; 220.0
fn inSequence(a: f32[p, n, n]) {
  let total = foldSeq((+), 0, mapSeq(m => m @ m, toSeq(a)))
  (min(total), max(total))
}
