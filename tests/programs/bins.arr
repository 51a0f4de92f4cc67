# Scatters that combine many values into few cells, each against a fold for every cell.

fn keys(n, cells) = range(n) * 7919 % 10007 % cells

fn byFolds(f, none, cells, k, v) = generate([cells], c => fold(f, none, where(k == c, v, none)))

fn agrees(f, none, cells, k, v) = all(permute(f, fill([cells], none), k, v) == byFolds(f, none, cells, k, v))

# A copy of the bins for each thread, for each lane, for some lanes, and for the block; then all in one cell.
# test: 20011; 6; 6 => true
# test: 20011; 200; 200 => true
# test: 20011; 1000; 1000 => true
# test: 40009; 8192; 50 => true
# test: 20011; 200; 1 => true
fn counts(n: i64, cells: i64, used: i64) {
  let h = histogram(keys(n, used), cells)
  all(h[:used] == byFolds((+), 0i64, used, keys(n, used), 1i64)) & (sum(h) == n)
}

# Sums of small terms that pass 32 bits in every bin.
# test: 2500000; 2 => [20971520000000, 0]
fn carries(n: i64, cells: i64) = permute((+), fill([cells], 0i64), range(n) * 0, 16777216, where=range(n) % 2 == 0)

# test: 600000; 300 => 10066329600000
fn sharedCarries(n: i64, cells: i64) = permute((+), fill([cells * 16], 0i64), range(n) // n + 7, 16777216)[7]

# test: 5003; 5 => true; true; true; true; true; true
# test: 5003; 100 => true; true; true; true; true; true
fn operators(n: i64, cells: i64) {
  let (k, v) = (keys(n, cells), range(n) * 31 % 201 - 100)
  (agrees((+), 0f32, cells, k, f32(v)), agrees(min, 127i8, cells, k, i8(v)), agrees(max, -1e9f64, cells, k, f64(v) - 200),
   agrees((*), 1i32, cells, k, i32(v) | 1), agrees((|), false, cells, k, v == 7), agrees((&), -1i64, cells, k, ~(1 << k % 50)))
}

# Cells that nothing is written to keep their bits.
# test: 5003 => [-inf, inf, -inf]
fn untouched(n: i64) = 1 / permute((+), [-0.0f64, -0.0, -0.0], range(n) % 2 + 1, where(range(n) == 2, 0.0f64, -0.0))

# An operator with no known identity, alone and on pairs.
# test: 5003; 3 => true; true
# test: 5003; 100 => true; true
fn unknownIdentity(n: i64, cells: i64) {
  let (k, v) = (keys(n, cells), i32(range(n) * 31 % 5003))
  let lower = ((a, i), (b, j)) => (min(a, b), where(a < b, i, j))
  let (least, place) = permute(lower, (fill([cells], 9999i32), fill([cells], 0i64)), k, (v, range(n)))
  (agrees((a, b) => a + b + a * b, 0i32, cells, k, v * 2), all(least == byFolds(min, 9999i32, cells, k, v)) & all(v[place] == least))
}

# Such bins are written a word at a time, whatever their members' sizes.
# test: 5003; 100 => true; true; true
fn unknownIdentityOfEachSize(n: i64, cells: i64) {
  let (k, v) = (keys(n, cells), range(n) * 31 % 201)
  let turned = (a, b) => b + a - 0 * a
  (agrees((a, b) => a + b + a * b, 0u8, cells, k, u8(v)), agrees((a, b) => !(a == b), false, cells, k, v < 99),
   agrees(turned, c128(0), cells, k, complex(f64(v), 1)))
}

# Too many cells for bins: one is busy, and the others are written once each.
# test: 70000 => 35000; 35000; 35000
fn busyCell(n: i64) {
  let k = where(range(n) % 2 == 0, 4, range(n))
  let h = histogram(k, n)
  (h[4], sum(h == 1), permute((a, b) => a + b + 1, fill([n], 0i32), k, 0)[4])
}

# The data decides how many cells there are.
# test: 70000; 10 => true
fn cellsFromData(n: i64, cells: i64) = agrees((+), 0i64, max(keys(n, cells)) + 1, keys(n, cells), range(n) - 9)

# Whole rows, beside a count of them.
# test: 3001; 7; 8 => true; 3001
fn rows(n: i64, cells: i64, d: i64) {
  let (k, v) = (keys(n, cells), f32(reshape(range(n * d) % 17, [n, d])))
  let sums = generate([cells, d], (c, j) => sum(where(k == c, v[:, j], 0)))
  (all(permute((+), fill([cells, d], 0f32), k, v) == sums), sum(histogram(k, cells)))
}

# The key is a fold that a team of threads shares.
# test: 4100; 40 => [1367, 1366, 1367]
fn keyedByFold(n: i64, d: i64) = histogram(sum(reshape(range(n * d), [n, d]), axis=1) % 3 * 2 % 3, 3)

# A chain of assignments is one pass, unless something sees what lies between or the operators differ.
# test: 5003; 100 => true; true; true
# test: 5003; 2000 => true; true; true
fn chained(n: i64, cells: i64) {
  let (k, v) = (keys(n, cells), i32(range(n) % 31))
  let (once, twice) = (byFolds((+), 0i32, cells, k, v), byFolds((+), 0i32, cells, (k + 1) % cells, 2 * v))
  var (a, b, c) = (fill([cells], 1i32), fill([cells], 2i32), fill([cells], 3i32))
  a[k] += v
  a[(k + 1) % cells] += 2 * v
  a[k] += v
  b[k] += v
  b[k] += i32(b[k] > 0) * v
  c[k] += v
  c = permute(max, c, k, 40 + 0 * v)
  (all(a == 1 + 2 * once + twice), all(b == 2 + 2 * once), all(c[k] == max(3 + once[k], 40)))
}
