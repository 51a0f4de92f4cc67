# Logistic regression by gradient descent, on made-up data whose true weights are [2, -1, 0].
#
#     arr run samples/logistic.arr --entry fit '[[1, 0], [0, 1], [1, 1]]' '[1, 0, 1]' steps=500

# test: [[1, 0], [0, 1]]; [1, 0]; 1 => [0.25, -0.25]
fn fit(x: f32[n, d], y: f32[n], steps: i64 = 100) -> f32[d] {
  var w = fill([d], 0f32)
  for t in range(steps) {
    let miss = 1 / (1 + exp(-(x @ w))) - y
    w -= (miss @ x) / n
  }
  w
}

fn main(rows: i64 = 100_000) {
  let x = normal(1, [rows, 3])
  let chance = 1 / (1 + exp(-(x @ [2, -1, 0])))
  fit(x, f32(uniform(2, [rows]) < chance))
}
