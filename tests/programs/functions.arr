# Names, closures, declared types and statements.

fn twice(f) = v => f(f(v))

fn applyTwice(f, x) = f(f(x))

# A function may be active twice without recurring.
# test: 1 => 13; 16
fn reentered(x: i64) = (twice(twice(v => v + 3))(x), applyTwice(v => applyTwice(w => w * 2, v), x))

fn ping(x) = map(v => pong(v), x)

fn pong(v) = sum(ping(range(v)))

# test: [1] => error: recurs
fn mutual(x: i64[n]) = ping(x)

# test: 1 => error: recurs
fn nestedRecursion(x: i64) {
  fn again(v) = again(v + 1)
  again(x)
}

fn grow(f) = grow(v => f(v))

# Each call has a new function, so only the depth gives it away.
# test: 1 => error: recurs
fn growing(x: i64) = grow(abs)(x)

let circle = around + 1
let around = circle

# test: 1 => error: recurs
fn circular(x: i64) = x + circle

let (low, high) = (1, 10)
let high = high * 2
let pi = 2 * pi
let squares = generate([4], i => i * i)
let unused = noSuchName

# A top-level name is the nearest one above, and its first use may be anywhere.
# test: [3, 9] => 1; 20; 6.2831853; [9, 14]; [0, 1, 4, 9]
fn topLevel(x: i64[n]) = (low, high, pi, map(v => if v < 4 { squares[v] } else { sum(squares) }, x), squares)

# A function keeps the value that a var had when the function was made.
# test: 1 => 11; 12
fn captures(x: i64) {
  var k = x
  let before = v => v + k
  k += 1
  let after = v => v + k
  (before(10), after(10))
}

# test: 1 => error: assign
fn nestedAssigns(x: i64) {
  var k = x
  fn bump() { k += 1 }
  bump()
  k
}

# test: 1 => error: assign
fn assignsParameter(x: i64) {
  x += 1
  x
}

# A var in a loop hides the one outside.
# test: 3 => 5; 6
fn shadowedInLoop(turns: i64) {
  var (k, total) = (5, 0)
  for t in range(turns) {
    var k = 0.5
    k += t
    total += i64(k) + 1
  }
  (k, total)
}

# test: [1, 2, 3] => [3, 2, 1]; 11; 22
fn targets(x: i64[n]) {
  var (a, p, q) = (x, 1, 2)
  (a[0], a[-1], _) = (a[-1], a[0], 0)
  (p, q) += (10, 20)
  (a, p, q)
}

fn positive(x) {
  if x < 0 { assert(false, "negative") } else { assert(x != 0, "nought") }
}

# A function with no value is called for its assertions.
# test: 2 => 2
# test: 0 => error: nought
fn checked(x: i64) {
  positive(x)
  x
}

# test: 1 => error: unused
fn dropsValue(x: i64) {
  x + 1
  x
}

# test: 1 => error: unused
fn lacksElse(x: i64) = if x > 0 { x }

# test: 1 => error: one branch
fn halfValued(x: i64) = if x > 0 { x } else { let y = x }

# test: 1 => error: value is needed
fn emptyBlock(x: i64) = x + { let y = x }

fn weighted(x: f64[k], k: i64, w: f64[k] = 2, scale = sum(w)) = sum(x * w) / scale

# A type may name a later parameter, and a default an earlier one.
# test: [1, 3]; 2 => 2.0; 4.0
# test: [1, 3]; 3 => error: shape
fn laterParameter(x: f64[n], k: i64) = (weighted(x, k), weighted(k=k, x=x, scale=2))

fn differences(edges: i64[m + 1], cells: i64[m]) -> i64[m] = edges[1:] - edges[:-1] + cells

# test: [1, 4, 9]; [10, 20] => [13, 25]
# test: [1, 4]; [10, 20] => error: shape
fn laterSize(edges: i64[m + 1], cells: i64[m]) = differences(edges, cells)

fn count(x: i64[n]) = n

# A size belongs to its call.
# test: [1, 2, 3] => 5
fn ownSizes(x: i64[n]) {
  fn inner(y: i64[n]) = n
  count(x) + inner(x[1:])
}

# A result is widened and checked, and may name a new size.
# test: [1, -2, 3] => [1, 3]; 1.5
fn resultTypes(x: i8[n]) -> (i64[m], f32) = (filter(v => v > 0, x), 1.5)

# test: [1, 2] => error: shape
fn wrongResult(x: i64[n]) -> i64[n] = x[1:]

# test: [1, 2] => 2; 2
fn oneExtent(x: i64[_]) {
  let (k) = shape(x)
  let (same) = k
  (k, same)
}

# A shadowed `where` is an ordinary function.
# test: 1 => 6
fn ownWhere(x: i64) {
  let where = (a, b, c) => a + b + c
  where(x, 2, 3)
}

# where= guards the other arguments, element by element.
# test: [10, 20]; [1, 5, 0] => [20, 40]
fn guardedWrite(d: i64[m], i: i64[n]) = permute((+), d, i, d[i], where=i < m)

# test: 1 => error: type
fn stringValue(x: i64) = abs("text")

# The library's own names are not the user's.
# test: 1 => error: unknown
fn privateName(x: i64) = _rank(x)

# test: [1, 2] => error: alone
fn sizeInSumOnly(x: i64[2 * m + 1]) = x
