# The cost of entropic optimal transport between two uniform distributions.
fn main(cost: f32[n, m], steps: i64) {
  let kernel = exp(-10 * cost)
  var (u, v) = (fill([n], 1f32), fill([m], 1f32))
  for t in range(steps) {
    u = 1 / (n * (kernel @ v))
    v = 1 / (m * (u @ kernel))
  }
  sum(u[:, None] * kernel * cost * v)
}
