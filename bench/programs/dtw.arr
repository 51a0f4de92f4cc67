# The distance between each pair of series under dynamic time warping, a row of the table at a time.
fn warped(x: f32[n], y: f32[m]) {
  var row = cumsum(abs(x[0] - y))
  for i in range(1, n) {
    var corner = row[0]
    row[0] += abs(x[i] - y[0])
    for j in range(1, m) {
      let best = min(corner, min(row[j], row[j - 1]))
      corner = row[j]
      row[j] = best + abs(x[i] - y[j])
    }
  }
  row[m - 1]
}

fn main(xs: f32[pairs, n], ys: f32[pairs, m]) = generate([pairs], p => warped(xs[p], ys[p]))
