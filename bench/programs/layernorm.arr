# The gradients of layer normalisation: of its input, its gain and its bias.
fn main(x: f32[n, d], gain: f32[d], dy: f32[n, d]) {
  let average = a => mean(a, axis=1, keepdims=true)
  let centred = x - average(x)
  let scale = rsqrt(average(centred * centred) + 1e-5)
  let (normal, g) = (centred * scale, dy * gain)
  (scale * (g - average(g) - normal * average(g * normal)), sum(dy * normal, axis=0), sum(dy, axis=0))
}
