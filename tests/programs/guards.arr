# Nothing that is not chosen can fail, and all that is chosen still does.

# An array condition guards each element of each arm.
# test: [7, 8, 9]; [2, 0, 3] => [3, -1, 3]; [true, false, true]; [false, true, false]
fn arrayArms(a: i64[n], b: i64[n]) = (where(b != 0, a // b, -1), b != 0 && a // b > 1, b == 0 || a % b > 1)

# test: [7, 8]; [2, 0]; [true, false] => [3, 0]
# test: [7, 8]; [2, 0]; [false, true] => error: zero
fn chosenFails(a: i64[n], b: i64[n], c: bool[n]) = where(c, a // b, 0)

# test: [5, 6]; [1, 9, -1, 0] => [6, 0, 0, 5]
fn guardedGather(x: i64[n], i: i64[m]) = where(i >= 0 && i < n, x[i], 0)

# The guard follows a failure through a broadcast, a slice, a gather and a fold.
# test: [6, 6, 6]; [2, 0, 3] => [[3, 0, 2], [3, 0, 2]]; [2, 0, 3]; [2, 3, 0]; [0, 0, 0]
fn throughViews(a: i64[n], b: i64[n]) = (
  where(fill([2, n], true) & (b != 0), a // b, 0),
  where(b[::-1] != 0, (a // b)[::-1], 0),
  where(b[[2, 0, 1]] != 0, (a // b)[[2, 0, 1]], 0),
  where(b > 5, (a // b)[1], 0),
)

# test: [6, 6, 6]; [2, 0, 3]; [true, false, true] => [2, 0, 3]
# test: [6, 6, 6]; [2, 0, 3]; [false, true, false] => error: zero
fn reversedFails(a: i64[n], b: i64[n], c: bool[n]) = where(c, (a // b)[::-1], 0)

# test: [[1, 2], [0, 4]]; [true, false] => [18, -1]
# test: [[1, 2], [0, 4]]; [false, true] => error: zero
fn throughFold(a: i64[m, n], c: bool[m]) = where(c, sum(12 // a, axis=1), -1)

# test: [[1, 2], [0, 4]]; [true, false] => [[12, 18], [0, 0]]
fn throughScan(a: i64[m, n], c: bool[m]) = where(c[:, None], cumsum(12 // a), 0)

# A loop that is not chosen does not run.
# test: [3, -1]; [0, 0, 0, 1] => [3, 0]
fn throughLoop(k: i64[n], x: i64[m]) = where(k >= 0, map(start => {
  var i = start
  while x[i] == 0 { i -= 1 }
  i
}, k), 0)

# where() guards under another name too, when its arms are already evaluated.
# test: [7, 8, 9]; [2, 0, 3] => [3, -1, 3]
fn passedOn(a: i64[n], b: i64[n]) = (f => f(b != 0, a // b, -1))(where)

# where= guards the values as well as the indices.
# test: [0, 5, 1]; [2, 0, 4] => [4, 2]
fn maskedValues(i: i64[n], d: i64[n]) = permute((+), [0, 0], i, 8 // d, where=d != 0)

# With no elements, nothing is divided.
# test: range(0); 0 => 0; 0
# test: range(1); 0 => error: zero
fn noElements(x: i64[n], d: i64) = (len(x // d), sum(map(v => 1 // d, x)))

# Dividing 0 is checked like any other.
# test: 0 => error: zero
fn zeroByZero(d: i64) = 0 // d

# After a break or a continue, the rest of the turn cannot fail.
# test: [4, 0, 2, -1, 0] => 6
fn skipped(x: i64[n]) {
  var total = 0i64
  for v in x {
    if v < 0 { break }
    if v == 0 { continue }
    total += 8 // v
  }
  total
}

# Nor can the condition of a loop that was broken.
# test: [1, 2] => 2
fn brokenCondition(x: i64[n]) {
  var i = 0i64
  while x[i] > 0 {
    i += 1
    if i == n { break }
  }
  i
}

# An element that has stopped does not fail while others go on.
# test: [0, 2, 3]; [1, 1, 1, 0] => [3, 3, 3]
fn stopsAlone(starts: i64[n], x: i64[m]) = map(s => {
  var i = s
  while x[i] != 0 { i += x[i + 1] * 0 + 1 }
  i
}, starts)

# test: [1, 2]; 5 => 3
# test: [1, 7]; 5 => error: too large
fn assertInLoop(x: i64[n], limit: i64) {
  var total = 0i64
  for v in x {
    assert(v < limit, "too large")
    total += v
  }
  total
}

# A loop whose results nothing uses still has its assertions checked.
# test: [1, 2] => 2
# test: [1, 4] => error: third turn
fn assertInEach(x: i64[n]) {
  let unused = map(v => {
    for t in range(v) { assert(t < 2, "a third turn") }
    v
  }, x)
  n
}

# test: [1, 2, 3] => 6
# test: [1, -9, 3] => error: negative
fn assertInCombiner(x: i64[n]) = fold((p, q) => { assert(p >= 0 && q >= 0, "negative"); p + q }, 0, x)

# A combiner never sees an element that is not there.
# test: [12, 18, 8] => 72; [12, 36, 72]
fn leastMultiple(x: i64[n]) {
  fn gcd(p, q) {
    var (a, b) = (p, q)
    while b != 0 { (a, b) = (b, a % b) }
    a
  }
  let lcm = (p, q) => p // gcd(p, q) * q
  (fold(lcm, 1, x), scan(lcm, 1, x))
}

# Shapes, too, are checked only where they are reached.
# test: [1, 2, 3]; -1 => [1, 2, 3]
# test: [1, 2, 3]; 2 => error: shape
fn untakenShapes(x: i64[n], k: i64) = if k > 0 { reshape(x, [k, k])[0] + fill([k], 1) } else { x }

# test: [1, 2]; [10, 20]; [true, false] => [[11, 22], [1, 2]]
# test: [1, 2]; [10]; [false, false] => [[1, 2], [1, 2]]
# test: [1, 2]; [10]; [false, true] => error: shape
fn eachBranchesOnShape(a: i64[m], b: i64[n], c: bool[k]) = map(add => if add { a + b } else { a }, c)

# test: [1, 2]; [10, 20]; [0, 2] => [[1, 2], [21, 42]]
# test: [1, 2]; [10]; [0, 0] => [[1, 2], [1, 2]]
# test: [1, 2]; [10]; [0, 1] => error: shape
fn eachLoopsOnShape(a: i64[m], b: i64[n], turns: i64[k]) = map(count => {
  var row = a
  for t in range(count) { row += b }
  row
}, turns)

fn root(v) {
  assert(v >= 0, "no root")
  sqrt(v)
}

# An array guards assertions element by element, through any view.
# test: [4, -1, 9]; [true, false, true] => [2, 0, 3]; [3, 0, 2]; [false, false, true]
# test: [4, -1, 9]; [true, true, true] => error: no root
fn guardedAssertions(x: f32[n], c: bool[n]) =
  (where(c, map(root, x), 0), where(c, reverse(map(root, x)), 0), c && map(root, x) > 2)

# test: [4, 1, -9]; [true, true, false] => error: no root
fn guardedInReverse(x: f32[n], c: bool[n]) = where(c, reverse(map(root, x)), 0)

# test: [[4, 9], [-1, 1]]; [true, false] => [5, 0]
# test: [[4, 9], [-1, 1]]; [false, true] => error: no root
fn guardedRows(x: f32[m, n], c: bool[m]) = where(c, sum(map(root, x), axis=1), 0)

# test: -1; [false, false] => 7
# test: -1; [false, true] => error: no root
fn guardedButUnused(v: f32, c: bool[n]) {
  let unused = where(c, root(v), 0)
  7
}

# test: [1, 2]; [1, 2, 3]; [false, false] => [0, 0]; [0, 0]
# test: [1, 2]; [1, 2, 3]; [false, true] => error: shape
# test: [1, 2]; [3, 4]; [false, true] => [0, 11]; [0, 6]
fn guardedShapes(a: i64[m], b: i64[k], c: bool[n]) = (where(c, sum(a * b), 0), where(c, a + b, 0))

# test: [1, 2, 3]; -1; [false] => [0]
# test: [1, 2, 3]; -1; [true] => error: bounds
# test: [1, 2, 3]; 1; [true] => [5]
fn guardedSlice(a: i64[m], k: i64, c: bool[n]) = where(c, sum(a[k:]), 0)

# A loop's result is used both under a mask and plainly.
# test: [1, 6, 27] => [0, 8, 111]; [8, 0]
# test: range(0) => range(0); [0, 0]
fn loopUnderMask(x: i64[n]) {
  let turns = map(start => {
    var (v, count) = (start, 0)
    while v != 1 { (v, count) = (if v % 2 == 0 { v // 2 } else { 3 * v + 1 }, count + 1) }
    count
  }, x)
  (turns, permute((+), fill([2], 0), turns % 2, turns, where=x < 10))
}

# The same with a whole-array loop whose extent changes, and a loop inside it.
# test: [1, 2]; 2 => [1, 2, 5, 6, 5, 6, 9, 10]; [0, 20]
fn growingLoopUnderMask(x: i64[n], k: i64) {
  var a = x
  for t in range(k) {
    var b = a
    while max(b) < max(a) + 4 { b = b + 1 }
    a = concat((a, b))
  }
  (a, permute((+), fill([2], 0), a % 2, a, where=a % 2 == 1))
}

fn twice(f) = v => f(f(v))

# A kernel with 64 checks reports the first that fails, however late that is.
# test: range(1, 70); [0, 5] => [64, 69]
# test: range(1, 70); [0, 9] => error: index 69 is
fn manyChecks(next: i64[n], starts: i64[m]) = map(twice(twice(twice(twice(twice(twice(i => next[i])))))), starts)

# A condition that changes with a loop's turns cannot reach into a fold that was made before the loop.
# test: [[0, 1], [2, 2]]; [5, 6, 7] => [11, 14]
fn maskedInLoop(at: i64[m, k], x: i64[n]) {
  let totals = sum(x[at], axis=1)
  var y = fill([m], 0)
  for t in range(m) { y = scatter(y, range(m), totals, where=range(m) == t) }
  y
}

# test: [[0, 1], [2, 2]]; [5, 6, 7]; [12, 20] => [1, 2]
# test: [[0, 1], [2, 9]]; [5, 6, 7]; [-1, -2] => [0, 0]
# test: [[0, 1], [2, 9]]; [5, 6, 7]; [-1, 20] => error: bounds
fn searchedInFold(at: i64[m, k], x: i64[n], v: i64[l]) = where(v > 0, searchsorted(sum(x[at], axis=1), v), 0)
