# Folds over all pairs, in tiles. The checksums are NumPy's.

fn noise(h, w, seed) = materialize(generate([h, w], (i, j) => i32((i * 7919 + j * 104729 + i * j % 613 + seed) % 251)))
fn digest(a) = sum(i64(flatten(materialize(a))) * (range(size(a)) % 1009 + 1))

# Both operands run along the fold's axis. Sums of f32 go in one stretch, or in several.
# test: 72; 80; 40 => 9348619887
# test: 67; 131; 301 => 108128513389
fn distances(n: i64, m: i64, d: i64) {
  let (a, b) = materialize((f32(noise(n, d, 0)), f32(noise(m, d, 1))))
  digest(generate([n, m], (i, j) => sum(abs(b[j] - a[i]))))
}

# One runs across it, and one has neither side; in a batch.
# test: 3; 33; 50; 37 => 858820549
fn shortestPaths(batch: i64, n: i64, m: i64, d: i64) {
  let (a, b, toll) = (reshape(noise(batch * n, d, 0), [batch, n, d]), noise(d, m, 1), noise(1, d, 2)[0])
  digest(generate([batch, n, m], (k, i, j) => min(a[k, i] * b[:, j] + toll) + 1))
}

# Wide totals, and an order that matters.
# test: 70; 70; 33 => 29041672; 20934181
fn cheapestStop(n: i64, m: i64, d: i64) {
  let (a, b) = (noise(n, d, 0) % 7, noise(d, m, 1) % 5)
  let last = (p, q) => where(q == 0, p, q)
  (digest(generate([n, m], (i, j) => argmin(a[i] + b[:, j]))), digest(generate([n, m], (i, j) => fold(last, 0i32, a[i] * b[:, j]))))
}

# The distances are stored for the fold that reads them.
# test: 65; 90; 24 => 91520
fn nearest(n: i64, m: i64, d: i64) {
  let (a, b) = (noise(n, d, 0), noise(m, d, 1))
  digest(generate([n], i => argmin(generate([m], j => sum((a[i] - b[j]) ** 2)))))
}

# One side only, whole or in chunks.
# test: 4200; 130 => 3017003774901
# test: 601; 1100 => 2097372595554
fn pulls(n: i64, m: i64) {
  let (x, y) = (noise(1, n, 0)[0], noise(2, m, 1))
  digest(generate([n], i => sum(abs(y[0] - x[i]) * y[1])))
}

# An operand's check is made where it is brought in.
# test: 70; 70; 20; 0 => 581551496
# test: 70; 70; 20; 1 => error: bounds
fn gathered(n: i64, m: i64, d: i64, past: i64) {
  let (a, b, rows) = (noise(n, d, 0), noise(m, d, 1), materialize(reverse(range(n)) + past))
  digest(generate([n, m], (i, j) => max(a[rows[i]] ^ b[j])))
}

# A narrow tile, whose rows share their divisors.
# test: 300 => true
fn scaled(n: i64) {
  let (a, b) = materialize((f32(noise(n, 16, 0)), f32(noise(16, 16, 1) + 1)))
  let quotients = materialize(a[:, None, :] / b)
  all(materialize(generate([n, 16], (i, j) => max(a[i] / b[j]))) == max(quotients, axis=2))
}

# Places past a tile's edge must not pair one column's operands with another's: that would divide by zero.
# test: 70; 70 => 98000
# test: 70; 72 => 100800
fn edges(n: i64, m: i64) {
  let (a, c) = (noise(n, 20, 0), materialize(i32(range(m))))
  let b = materialize(generate([m, 20], (j, k) => c[j] + 1))
  sum(materialize(generate([n, m], (i, j) => sum(1 // i32(min(a[i], 0) + b[j] == c[j] + 1)))))
}

# A tall tile of wide operands, of which shared memory cannot hold even one line each.
# test: 600; 8 => 168464
fn wideOperands(n: i64, m: i64) {
  let wide = (rows, seed) => materialize(complex(f64(noise(rows, 20, seed)), 1f64))
  let (a, b, c, d) = (wide(n, 0), wide(n, 1), wide(n, 2), wide(m, 3))
  digest(materialize(generate([n, m], (i, j) => any(d[j] + a[i] - b[i] == c[i]))))
}

# A view of the pairs moves along both sides.
# test: 70; 70; 20 => 6131569674
fn mirrored(n: i64, m: i64, d: i64) {
  let pairs = noise(n, d, 0)[:, None, :] ^ noise(m, d, 1)
  digest(sum(pairs[::-1, ::-1, ::-1], axis=2))
}
