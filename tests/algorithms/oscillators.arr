# An ensemble of Van der Pol oscillators, each with its own damping and its own step size, by the Runge-Kutta pair
# of Bogacki and Shampine. Gives each one's last state, and the steps that it tried.

fn integrate(slope, start, duration, tolerance) {
  var (y, t, h, tries) = (start, 0.0, 0.01, 0)
  while t < duration {
    h = min(h, duration - t)
    let k1 = slope(y)
    let k2 = slope(y + h / 2 * k1)
    let k3 = slope(y + 3 * h / 4 * k2)
    let next = y + h * (2 * k1 + 3 * k2 + 4 * k3) / 9
    let miss = norm(h * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * slope(next)) / 72) / tolerance
    if miss <= 1 { (y, t) = (next, t + h) }
    h *= clamp(0.9 / cbrt(miss), 0.2, 5)
    tries += 1
  }
  (y, tries)
}

fn main(damping: f64[n] = linspace(0, 4, 5), duration: f64 = 10, tolerance: f64 = 1e-6) =
  map(mu => integrate(y => [y[1], mu * (1 - y[0] ** 2) * y[1] - y[0]], [2.0, 0.0], duration, tolerance), damping)

# With no damping, it goes round a circle.
# test: 1 => [2 * cos(1), -2 * sin(1)]
fn undamped(duration: f64) = main([0], duration, 1e-9).0[0]
