# Volume rendering: the colour and depth that each ray sees, from samples along it, against a white sky.
fn main(density: f32[rays, n], colour: f32[rays, n, 3], edges: f32[rays, n + 1]) {
  let (near, far) = (edges[:, :-1], edges[:, 1:])
  let thickness = max(density, 0) * (far - near)
  let weight = (1 - exp(-thickness)) * exp(-scan((+), 0, thickness, exclusive=true))
  let sky = 1 - sum(weight, axis=1, keepdims=true)
  (sum(weight[:, :, None] * colour, axis=1) + sky, sum(weight * (near + far) / 2, axis=1))
}
