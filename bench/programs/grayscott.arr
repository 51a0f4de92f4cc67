# Two chemicals that react and spread on a torus.
fn spread(a) = roll(a, 1, axis=0) + roll(a, -1, axis=0) + roll(a, 1, axis=1) + roll(a, -1, axis=1) - 4 * a

fn main(u0: f32[h, w], v0: f32[h, w], steps: i64) {
  var (u, v) = (u0, v0)
  for t in range(steps) {
    let meeting = u * v * v
    (u, v) = (u + 0.16 * spread(u) - meeting + 0.035 * (1 - u), v + 0.08 * spread(v) + meeting - 0.1 * v)
  }
  (u, v)
}
