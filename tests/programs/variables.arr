# Variables under branches and loops: their types, their extents, and assignment to their parts.

# test: [1, 2, 3]; true => [9, 2, 13]; [1, 2]
# test: [1, 2, 3]; false => [1, 2, 3]; [1, 2, 3]
fn underIf(x: i64[n], c: bool) {
  var (a, b) = (x, x)
  if c {
    a[0] = 9
    a[2:] += 10
    b = b[:2]
  }
  (a, b)
}

# test: [12, 20, 30, 40] => [3, 2, 16, 6]
fn everyOperator(x: i64[n]) {
  var a = x
  a[0] //= 4
  a[1:2] %= 6
  a[[2, 2]] -= 7
  a[a == 40] >>= 2
  a[-1] ^= 12
  a
}

# test: [[1, 2], [3, 4], [5, 6]]; [true, false, true] => [[0, 9], [3, 4], [0, 9]]; [[7, 2], [3, 8], [9, 6]]; [[1, -1], [3, 4], [5, -2]]
fn masks(x: i64[m, n], rows: bool[m]) {
  var (a, b, c) = (x, x, x)
  a[rows] = [0, 9]
  b[x % 4 == 1 || x == 4] = [7, 8, 9]
  c[rows, 1] = [-1, -2]
  (a, b, c)
}

# test: [1, 2, 3]; [true, false] => error: shape
fn shortMask(x: i64[n], mask: bool[m]) = x[mask]

# A value of lower rank fills the var.
# test: [[1, 2], [3, 4]] => [[0, 0], [0, 0]]; [[3, 4], [3, 4]]
fn fills(x: i64[m, n]) {
  var (a, b) = (x, x)
  a = 0
  b = x[1]
  (a, b)
}

# test: [1, 2] => error: shape
fn keepsRank(x: i64[n]) {
  var a = 0i64
  a = x
  a
}

# A var is not a constant, so it does not count from the end.
# test: [1, 2] => error: bounds
fn varIndex(x: i64[n]) {
  var i = -1
  x[i]
}

# One var widens because another did, a turn later.
# test: [0.5, 0.25] => 0.75; 0.5
fn widensLate(x: f32[n]) {
  var (total, before) = (0, 0)
  for v in x {
    before = total
    total += v
  }
  (total, before)
}

# test: [1, 2, 3] => [0.5, 1.0, 1.5]
fn untypedArray(x: f32[n]) {
  var a = fill([n], 0)
  for i in range(n) { a[i] = x[i] / 2 }
  a
}

# An untyped count is compared at its own width, and must fit where it is stored.
# test: 255; 300 => 300; true
fn longCount(small: u8, limit: i64) {
  var k = 0
  while k < limit { k += 1 }
  (k, k > small)
}

# test: 1; 200 => 201
# test: 1; 300 => error: type
fn countMustFit(small: u8, limit: i64) {
  var k = 0
  while k < limit { k += 1 }
  small + k
}

# A short array in a lambda: written at a computed place, and carried through a loop.
# test: [[0, 2, 2, 1], [1, 1, 1, 1]] => [[1, 1, 2], [0, 4, 0]]
# test: [[0, 3]] => error: bounds
fn shortCounts(a: i64[m, n]) = generate([m], i => {
  var counts = fill([3], 0i64)
  for v in a[i] { counts[v] += 1 }
  counts
})

# test: [0, 1, 10] => [0, 1, 55]
fn matrixPower(k: i64[n]) = map(turns => {
  var p = [[1, 0], [0, 1]]
  for t in range(turns) { p = p @ [[1, 1], [1, 0]] }
  p[0, 1]
}, k)

# Each row sorts its own copy, in loops of its own lengths.
# test: [[3, 1, 2, 0], [1, 2, 3, 4], [9, 9, 1, 5]] => [[0, 1, 2, 3], [1, 2, 3, 4], [1, 5, 9, 9]]
fn insertionSort(a: i64[m, n]) = generate([m], r => {
  var row = a[r]
  for i in range(1, n) {
    var j = i
    while j > 0 && row[j - 1] > row[j] {
      (row[j - 1], row[j]) = (row[j], row[j - 1])
      j -= 1
    }
  }
  row
})

# test: [5, 1, 7, 2, 9]; [0, 2, 2, 5] => [51, 0, 72]
fn walksRagged(v: i64[n], off: i64[m]) = generate([m - 1], i => {
  var digits = 0i64
  for x in v[off[i]:off[i + 1]] {
    if x == 9 { break }
    digits = 10 * digits + x
  }
  digits
})

# test: [1, 2] => error: foldSeg
fn growsInLambda(k: i64[n]) = map(turns => {
  var a = [0i64]
  for t in range(turns) { a = concat((a, a)) }
  sum(a)
}, k)

# A matrix that gains a row each turn, in an inner loop too.
# test: [1, 2]; 0 => [[1, 2]]
# test: [1, 2]; 3 => [[1, 2], [2, 4], [4, 8], [8, 16]]
fn gainsRows(x: i64[n], turns: i64) {
  var rows = x[None]
  for t in range(turns) {
    for s in range(t) { rows = concat((rows, 2 * rows[-1:])) }
  }
  rows
}

# test: [1, 2, 3]; [0.5, 1.5, 2.5] => 11.0; [1, 7, 3]; [0.5, 0.0, 2.5]
fn pairs(k: i64[n], x: f64[n]) {
  var (total, both) = (0, (k, x))
  for (a, b) in (k, x) { total += a * b }
  both[1] = (7, 0)
  (total, both)
}

# In a lambda, a loop's arrays may swap if their extents turn out equal.
# test: [[1, 2], [3, 4]]; [5, 6] => [[6, 8], [8, 10]]
# test: [[1, 2]]; [5] => error: shape
fn swapsRows(a: i64[m, n], v: i64[k]) = generate([m], i => {
  var (u, w) = (a[i], v)
  for t in range(2) { (u, w) = (w, u + w) }
  u
})

# Each thread works along its own rows, at lengths with and without vectors. The recurrence is a scan's.
# test: 300; 40 => true
# test: 301; 37 => true
fn alongRows(m: i64, n: i64) {
  let (a, b) = materialize((i32(reshape(range(m * n) % 5, [m, n])), i32(reshape(range(m * n) % 251, [m, n]))))
  let looped = generate([m], i => {
    var x = b[i]
    for j in range(1, n) { x[j] += a[i, j] * x[j - 1] }
    x
  })
  all(looped == scan((p, q) => (p.0 * q.0, q.0 * p.1 + q.1), (1, 0), (a, b), axis=1).1)
}
