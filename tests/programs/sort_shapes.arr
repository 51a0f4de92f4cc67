# Sorts of every type of key, at the lengths where one way of sorting hands over to the next.

fn same(a, b) = (a == b) | (a != a) & (b != b)

fn precedes(a, b, descending) = (if descending { b < a } else { a < b }) | (a == a) & (b != b)

# Each key follows the one before it, or equals it and came later; so no place comes twice.
fn isSorted(a, descending) {
  let (s, p) = (sort(a, descending), argsort(a, descending))
  let moved = generate(shape(a), (i, j) => a[i, p[i, j]])
  let (left, right) = (s[:, :-1], s[:, 1:])
  all(precedes(left, right, descending) | same(left, right) & (p[:, :-1] < p[:, 1:])) & all(same(s, moved))
}

fn scrambled(m, n, distinct) = reshape((range(m * n) * 7919 % distinct - 3) * 6364136223846793005, [m, n])

# test: 1000; 1 => true
# test: 1000; 3 => true
# test: 50; 64 => true
# test: 17; 65 => true
# test: 5; 256 => true
# test: 5; 257 => true
# test: 3; 700 => true
# test: 3; 1000 => true
# test: 2; 3584 => true
# test: 2; 3585 => true
# test: 2; 7168 => true
# test: 2; 7169 => true
# test: 1; 70001 => true
# test: 0; 5000 => true
# test: 5; 0 => true
fn words(m: i64, n: i64) = isSorted(i32(scrambled(m, n, 3001) >> 32), false)

# test: 100; 5 => true
# test: 3; 300 => true
# test: 3; 9000 => true
fn longs(m: i64, n: i64) = isSorted(scrambled(m, n, 1009), true)

# test: 100; 5 => true; true; true
# test: 3; 300 => true; true; true
# test: 2; 9000 => true; true; true
fn small(m: i64, n: i64) {
  let x = scrambled(m, n, 1009)
  (isSorted(u8(x >> 56 & 255), true), isSorted(i16(x >> 48), false), isSorted(x > 0, true))
}

fn awkward(m, n) {
  let k = scrambled(m, n, 1009) >> 54
  where(k % 7 == 0, [0.0, -0.0, nan, -nan, inf, -inf][k % 6], f64(k) / 8)
}

# test: 100; 9 => true; true; true
# test: 3; 300 => true; true; true
# test: 2; 9000 => true; true; true
fn floats(m: i64, n: i64) = (isSorted(f32(awkward(m, n)), true), isSorted(awkward(m, n), false), isSorted(f16(awkward(m, n)), false))

# With no places asked for, the zeros still keep their signs and their order.
# test: f32(where(range(9) % 3 == 0, -0.0, 0.0)) => true
# test: f32(where(range(900) % 3 == 0, -0.0, 0.0)) => true
# test: f32(where(range(9000) % 3 == 0, -0.0, 0.0)) => true
fn zeros(x: f32[n]) = all(1 / sort(x) == 1 / x)

# The data decides how long the rows are.
# test: 40; [3] => true
# test: 4; [700] => true
# test: 2; [8000] => true
fn lengthFromData(m: i64, n: i64[1]) = isSorted(i32(scrambled(m, n[0], 3001) >> 32), false)
