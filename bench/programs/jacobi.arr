# Laplace's equation with a fixed border, until no cell changes by more than the tolerance.
fn main(start: f32[h, w], tolerance: f32, limit: i64) {
  var u = start
  for t in range(limit) {
    let old = u
    u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    if max(abs(u - old)) <= tolerance { break }
  }
  u
}
