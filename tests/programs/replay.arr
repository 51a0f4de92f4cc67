# Loops that cannot be one kernel, whose launches go to a GPU as graphs.

# Operands change with the turn, buffers change places, and the last batch is a short one.
# test: [5, 3, 8, 1, 9, 2]; 0 => [5, 3, 8, 1, 9, 2]; [5, 3, 8, 1, 9, 2]
# test: [5, 3, 8, 1, 9, 2]; 101 => [102, 105, 122, 145, 151, 162]; [101, 108, 131, 137, 139, 169]
fn replayed(x: i64[n], steps: i64) {
  var (u, v) = (x, x)
  for t in range(steps) { (u, v) = (sort(cumsum(v) % 97 + t), u + histogram(v % n, n)) }
  (u, v)
}

# test: [0, 1, 2]; 150 => error: bounds
fn failsInReplay(x: i64[n], steps: i64) {
  var u = x
  for t in range(steps) { u = sort(x[u + t // 120]) }
  u
}

# The loop starts on the argument itself, and must leave it as it was.
# test: [4, 3, 2, 1] => [1, 3, 12, 14]; [4, 3, 2, 1]
fn sparesArgument(x: i64[n]) {
  var u = x
  for t in range(2) {
    u[t] += 10
    u = sort(u)
  }
  (u, x * 1)
}
