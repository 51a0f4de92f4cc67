# Heat spreads from the middle of a plate whose rim is kept cold. Gives the temperatures along a diagonal.

fn spread(u) = stencil(s => s[0, 0] + 0.2 * (s[-1, 0] + s[1, 0] + s[0, -1] + s[0, 1] - 4 * s[0, 0]), u, constant(0))

# test: 3; 2 => [0.08, 0.2, 0.08]
fn main(side: i64 = 15, steps: i64 = 20) {
  var u = generate([side, side], (i, j) => f32(i == side // 2 && j == side // 2))
  for t in range(steps) { u = spread(u) }
  generate([side], i => u[i, i])
}
