# Poisson's equation on a torus, by V-cycles over five grids.
fn residual(u, f) = f + stencil(s => s[-1, 0] + s[1, 0] + s[0, -1] + s[0, 1] - 4 * s[0, 0], u, wrap)
fn smooth(u, f) = u + 0.2 * residual(u, f)

# The cycle on a grid, given that on the next coarser one.
fn above(coarser) = (guess, f) => {
  let (h, w) = shape(f)
  let u = smooth(guess, f)
  let left = sum(reshape(residual(u, f), [h // 2, 2, w // 2, 2]), axis=[1, 3])
  let error = coarser(fill(shape(left), 0f32), left)
  smooth(u + generate([h, w], (i, j) => error[i // 2, j // 2]), f)
}

fn main(f: f32[h, w], cycles: i64) {
  let cycle = above(above(above(above((u, f) => smooth(smooth(u, f), f)))))
  var u = fill([h, w], 0f32)
  for t in range(cycles) {
    u = cycle(u, f)
  }
  u
}
