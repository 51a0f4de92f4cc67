# Flow past obstacles on a torus, by the lattice Boltzmann method with nine velocities.
let ex = [0, 1, 0, -1, 0, 1, -1, -1, 1]
let ey = [0, 0, 1, 0, -1, 1, 1, -1, -1]
let opposite = [0, 3, 4, 1, 2, 7, 8, 5, 6]
let weight = [16, 4, 4, 4, 4, 1, 1, 1, 1] / 36

fn planes(v) = f32(v)[:, None, None]

fn main(start: f32[9, h, w], solid: bool[h, w], steps: i64) {
  var f = start
  for t in range(steps) {
    let arrived = generate([9, h, w], (q, i, j) => f[q, (i - ey[q]) % h, (j - ex[q]) % w])
    let density = sum(arrived, axis=0)
    let ux = sum(planes(ex) * arrived, axis=0) / density
    let uy = sum(planes(ey) * arrived, axis=0) / density
    let along = planes(ex) * ux + planes(ey) * uy
    let settled = planes(weight) * density * (1 + 3 * along + 4.5 * along ** 2 - 1.5 * (ux ** 2 + uy ** 2))
    f = where(solid, arrived[opposite], arrived + 1.2 * (settled - arrived))
  }
  f
}
