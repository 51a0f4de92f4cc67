# Loops of whole arrays whose turns are short, and so run as one kernel on a GPU.

# Sums feed the next maps; the state is updated in place, and the condition depends on data.
# test: fill([40, 30], 1.0); 1e-12 => true; true
# test: fill([40, 30], 0.0); 1e-12 => true; false
# kernels: 5
fn solves(b: f64[h, w], tolerance: f64) {
  let laplacian = u => stencil(s => 4 * s[0, 0] - s[-1, 0] - s[1, 0] - s[0, -1] - s[0, 1], u, constant(0))
  var (x, r, p) = (fill([h, w], 0f64), b, b)
  var (rr, turns) = (sum(r * r), 0)
  while rr > tolerance {
    let ap = laplacian(p)
    let alpha = rr / sum(p * ap)
    x += alpha * p
    r -= alpha * ap
    let next = sum(r * r)
    p = r + next / rr * p
    rr = next
    turns += 1
  }
  (max(abs(laplacian(x) - b)) < 1e-5, turns > 20 && turns < 200)
}

# An array that is read at other places changes buffers each turn: no turns, an odd number, an even one.
# test: range(5000); 0 => 0; 4999; 0; 0
# test: range(5000); 3 => 5002; 3; 15000; 3
# test: range(5000); 4 => 4; 5003; 20002; 4
fn flips(x: i64[n], turns: i64) {
  var (a, total, count) = (x, 0, 0)
  for t in range(turns) {
    a = a[::-1] + 1
    total += max(a) - t + t * (t - 1) * (t - 2) // 3
    count += 1
  }
  (a[0], a[-1], total, count)
}

# A failure ends the loop in every block, though its condition would hold for ever.
# test: range(3000); 1 => error: bounds
# test: range(3000); 0 => 2999
fn wanders(x: i64[n], step: i64) {
  var at = x
  while min(at) >= 1 - step || sum(at) % 2 == 0 && step == 0 && at[0] == 0 {
    at = x[at + step][::-1]
  }
  at[0]
}

# So does a failure before it.
# test: range(3000); 3000 => error: bounds
fn startsBadly(x: i64[n], k: i64) {
  var a = x + x[k]
  while max(a) != -1 { a = a[::-1] }
  a
}

# A check that the host would have made.
# test: range(3000); 5 => error: zero
# test: range(3000); 3 => 11
fn dividesByTurn(x: i64[n], turns: i64) {
  var a = x
  for t in range(turns) { a = a + 6 // (3 - t) }
  a[0]
}

# Every block reads the chunks' totals while a quicker one may already be on the next turn's.
# test: range(40000) => 20001
fn bisects(x: i64[n]) {
  var (low, high) = (0, n)
  while high - low > 1 {
    let middle = (low + high) // 2
    if sum(x < middle) > n // 2 { high = middle } else { low = middle }
  }
  high
}

# Likewise one element of an array that the same turn then overwrites.
# test: range(5000) + 1; 40 => 780
fn readsThenOverwrites(x: i64[n], turns: i64) {
  var a = x
  for t in range(turns) { a = a - materialize(a[0] % 1000) + t + 1 }
  sum(a - x == a[0] - 1) // n * (turns * (turns - 1) // 2)
}
