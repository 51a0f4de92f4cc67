# An ensemble of Lorenz systems, by the classical Runge-Kutta method.
fn slope((x, y, z)) = (10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z)
fn moved(p, by, k) = (p.0 + by * k.0, p.1 + by * k.1, p.2 + by * k.2)

fn main(x: f32[n], y: f32[n], z: f32[n], steps: i64) {
  let dt = 0.005
  var p = (x, y, z)
  for t in range(steps) {
    let k1 = slope(p)
    let k2 = slope(moved(p, dt / 2, k1))
    let k3 = slope(moved(p, dt / 2, k2))
    let k4 = slope(moved(p, dt, k3))
    p = moved(moved(moved(moved(p, dt / 6, k1), dt / 3, k2), dt / 3, k3), dt / 6, k4)
  }
  p
}
