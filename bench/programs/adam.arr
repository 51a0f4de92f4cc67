# A step of AdamW, with the gradient clipped to a norm of 1.
fn main(weights: f32[n], gradient: f32[n], first: f32[n], second: f32[n], step: i64) {
  let g = gradient * min(1, 1 / (norm(gradient) + 1e-6))
  let m = 0.9 * first + 0.1 * g
  let v = 0.999 * second + 0.001 * g * g
  let change = m / (1 - 0.9 ** step) / (sqrt(v / (1 - 0.999 ** step)) + 1e-8)
  (weights - 1e-3 * (change + 0.01 * weights), m, v)
}
