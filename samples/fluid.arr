# Two streams slide past each other, and their border rolls up into whirls. The fluid cannot be compressed, and its
# square wraps around. Gives the dye that one stream carries.
#
#     arr run samples/fluid.arr --colormap -o fluid.png

# The field between its cells.
# test: [[0, 2], [4, 6]]; 0.5; -0.25 => 2.5
fn between(field: f32[n, n], y: f32, x: f32) {
  let (i, j, down, across) = (i64(floor(y)), i64(floor(x)), y - floor(y), x - floor(x))
  let row = i => (1 - across) * field[i % n, j % n] + across * field[i % n, (j + 1) % n]
  (1 - down) * row(i) + down * row(i + 1)
}

# Each cell takes what lay upstream of it. Speeds are in cells a step.
fn carry(field, u, v) = generate(shape(field), (i, j) => between(field, i - v[i, j], j - u[i, j]))

# Takes away the part of the flow that would compress the fluid: in Fourier space, that along each wave.
# test: [[1, 2, 3], [1, 2, 3], [1, 2, 3]]; fill([3, 3], 0) => fill([3, 3], 2); fill([3, 3], 0)
fn project(u: f32[n, n], v: f32[n, n]) {
  let (kx, ky) = (f32(range(n // 2 + 1)), f32((range(n) + n // 2) % n - n // 2)[:, None])
  let (a, b) = (rfftn(u), rfftn(v))
  let along = (kx * a + ky * b) / max(kx ** 2 + ky ** 2, 1)
  (irfftn(a - kx * along, [n, n]), irfftn(b - ky * along, [n, n]))
}

fn main(side: i64 = 128, steps: i64 = 120) {
  let place = range(side, dtype=f32) / side
  var dye = broadcast(tanh(60 * (0.2 - abs(place[:, None] - 0.5))), [side, side])
  var (u, v) = (dye, broadcast(0.1 * sin(4 * pi * place), [side, side]))
  for _ in range(steps) {
    dye = carry(dye, u, v)
    (u, v) = project(carry(u, u, v), carry(v, u, v))
  }
  dye
}
