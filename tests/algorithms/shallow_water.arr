# Waves in a shallow sea that wraps around, by the Lax-Friedrichs scheme. The fields are the depth and the two
# momenta, and the fastest wave sets each time step. Gives the depths.

let gravity = 9.81

fn drop(side) = generate([side, side], (i, j) => f32(1 + exp(-40 * ((i / side - 0.5) ** 2 + (j / side - 0.5) ** 2))))

# The flow of (depth, momentum along, momentum across) through a face.
fn flux(h, along, across) = (along, along ** 2 / h + gravity / 2 * h ** 2, along * across / h)

fn advance(fields, dt) = stencil(s => {
  let (north, south, west, east) = (s[-1, 0], s[1, 0], s[0, -1], s[0, 1])
  let (n, z) = (flux(north), flux(south))
  let (w, e) = (flux(west.0, west.2, west.1), flux(east.0, east.2, east.1))
  ((north.0 + south.0 + west.0 + east.0) / 4 - dt / 2 * (z.0 - n.0 + e.0 - w.0),
   (north.1 + south.1 + west.1 + east.1) / 4 - dt / 2 * (z.1 - n.1 + e.2 - w.2),
   (north.2 + south.2 + west.2 + east.2) / 4 - dt / 2 * (z.2 - n.2 + e.1 - w.1))
}, fields, wrap)

# test: [[2, 2], [2, 2]] => [[2, 2], [2, 2]]
fn main(depth: f32[rows, columns] = drop(8), duration: f32 = 0.5) {
  var (h, p, q) = (depth, fill(shape(depth), 0f32), fill(shape(depth), 0f32))
  var left = duration
  while left > 0 {
    let dt = min(left, 0.4 / max(max(abs(p), abs(q)) / h + sqrt(gravity * h)))
    (h, p, q) = advance((h, p, q), dt)
    left -= dt
  }
  h
}
