# Sound in a medium whose speed varies, by leapfrog steps in three dimensions.
fn main(start: f32[d, h, w], speed: f32[d, h, w], steps: i64) {
  var (u, before) = (start, start)
  for t in range(steps) {
    let around = stencil(s => s[-1, 0, 0] + s[1, 0, 0] + s[0, -1, 0] + s[0, 1, 0] + s[0, 0, -1] + s[0, 0, 1], u, constant(0))
    (u, before) = (2 * u - before + speed * (around - 6 * u), u)
  }
  u
}
