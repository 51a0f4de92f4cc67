# A mixture of Gaussians with diagonal covariances, fitted by expectation and maximisation.
fn main(start: f32[k, d], points: f32[n, d], steps: i64) {
  var (share, centre, spread) = (fill([k], 1f32) / k, start, fill([k, d], 1f32))
  for t in range(steps) {
    let distance = sum((points[:, None, :] - centre) ** 2 / spread, axis=2)
    let belief = softmax(log(share) - 0.5 * (sum(log(spread), axis=1) + distance))
    let mass = sum(belief, axis=0)
    share = mass / n
    centre = transpose(belief) @ points / mass[:, None]
    spread = transpose(belief) @ (points * points) / mass[:, None] - centre ** 2 + 1e-3
  }
  (share, centre, spread)
}
