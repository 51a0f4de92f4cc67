# Particles in cells on a torus: spread their charge, solve for the field, read it back and push them.
fn main(x0: f32[n], y0: f32[n], vx0: f32[n], vy0: f32[n], green: f32[g, _], steps: i64) {
  let dt = 0.2
  var (x, y, vx, vy) = (x0, y0, vx0, vy0)
  for t in range(steps) {
    let (i, j) = (i32(floor(x)) % g, i32(floor(y)) % g)
    let (i1, j1) = ((i + 1) % g, (j + 1) % g)
    let (a, b) = (x - floor(x), y - floor(y))
    var charge = fill([g, g], 0f32)
    charge[i, j] += (1 - a) * (1 - b)
    charge[i, j1] += (1 - a) * b
    charge[i1, j] += a * (1 - b)
    charge[i1, j1] += a * b
    let potential = irfftn(rfftn(charge) * green, [g, g])
    let felt = e => (1 - a) * ((1 - b) * e[i, j] + b * e[i, j1]) + a * ((1 - b) * e[i1, j] + b * e[i1, j1])
    vx += dt * felt(stencil(s => (s[-1, 0] - s[1, 0]) / 2, potential, wrap))
    vy += dt * felt(stencil(s => (s[0, -1] - s[0, 1]) / 2, potential, wrap))
    x += dt * vx
    y += dt * vy
  }
  (x, y, vx, vy)
}
