# Sobel's edge detector, after a blur. The stencils fuse, so the blurred picture need not be stored.
#
#     arr run samples/ray_tracer.arr -o photo.png
#     arr run samples/edges.arr photo.png -o edges.png

fn blur(grey) = stencil(s => sum(s[-1:2, -1:2] * [[1, 2, 1], [2, 4, 2], [1, 2, 1]]) / 16, grey, clamp)

# test: [[0, 0, 1], [0, 0, 1]] => [[0, 4, 4], [0, 4, 4]]
fn sobel(grey: f32[h, w]) = stencil(s => {
  let across = dot(s[-1:2, 1] - s[-1:2, -1], [1, 2, 1])
  let down = dot(s[1, -1:2] - s[-1, -1:2], [1, 2, 1])
  hypot(across, down)
}, grey, clamp)

let rings = generate([200, 200, 1], (i, j, _) => floor(hypot(i - 100.0, j - 100.0) / 20) % 2)

# Any channel past the first, or past the first three, is alpha.
fn main(picture: f32[h, w, channels] = rings, gain: f32 = 2) {
  let grey = mean(picture[:, :, :if channels < 3 { 1 } else { 3 }], axis=2)
  min(gain * sobel(blur(grey)), 1)
}
