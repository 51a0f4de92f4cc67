# A 7x7 blur that keeps edges: a neighbour counts less the farther it is, in place and in brightness.
fn main(image: f32[h, w]) {
  let nearness = generate([7, 7], (i, j) => exp(-f32((i - 3) ** 2 + (j - 3) ** 2) / 8))
  stencil(s => {
    let around = s[-3:4, -3:4]
    let weight = nearness * exp(-50 * (around - s[0, 0]) ** 2)
    sum(weight * around) / sum(weight)
  }, image, clamp)
}
