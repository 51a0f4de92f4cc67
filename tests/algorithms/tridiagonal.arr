# Many tridiagonal systems, one in each row, by the Thomas algorithm. The updates are in place, so a row costs O(n).

fn thomas(below, diagonal, above, right: f64[n]) {
  var (d, x) = (diagonal, right)
  for i in range(1, n) {
    let w = below[i] / d[i - 1]
    d[i] -= w * above[i - 1]
    x[i] -= w * x[i - 1]
  }
  x[-1] /= d[-1]
  for i in range(n - 2, -1, -1) { x[i] = (x[i] - above[i] * x[i + 1]) / d[i] }
  x
}

# test: [[0, 1, 1]]; [[2, 2, 2]]; [[1, 1, 0]]; [[4, 8, 8]] => [[1, 2, 3]]
fn main(
  below: f64[m, n] = fill([2, 6], -1.0),
  diagonal: f64[m, n] = fill([2, 6], 2.0),
  above: f64[m, n] = fill([2, 6], -1.0),
  right: f64[m, n] = uniform(1, [2, 6]),
) = generate([m], k => thomas(below[k], diagonal[k], above[k], right[k]))
