# For each series, how often it lies over two deviations from the mean of its last 20 values.
fn moving(a) {
  let total = cumsum(a, axis=1)
  (total[:, 20:] - total[:, :-20]) / 20
}

fn main(x: f32[k, n]) {
  let average = moving(x)
  sum((x[:, 20:] - average) ** 2 > 4 * (moving(x * x) - average ** 2), axis=1)
}
