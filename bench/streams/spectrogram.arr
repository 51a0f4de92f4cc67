# The magnitudes of each frame's spectrum, under a Hann window.
fn main(frames: seq f32[n]) {
  let window = f32(0.5 - 0.5 * cos(2 * pi * range(n) / n))
  mapSeq(frame => abs(rfft(frame * window)), frames)
}
