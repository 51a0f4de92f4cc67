# Trains a classifier with one hidden layer, by gradient descent with momentum. Gives the loss before each step.
#
#     arr run samples/network.arr hidden=32 steps=200 -o losses.csv

fn gradients(x: f32[n, d], labels, (w1, b1, w2, b2)) {
  let hidden = tanh(x @ w1 + b1)
  let chance = softmax(hidden @ w2 + b2)
  var miss = chance / n
  miss[range(n), labels] -= 1 / n
  let back = (miss @ transpose(w2)) * (1 - hidden ** 2)
  let loss = -mean(log(chance[range(n), labels]))
  (loss, (transpose(x) @ back, sum(back, axis=0), transpose(hidden) @ miss, sum(miss, axis=0)))
}

fn each(f, a, b) = (f(a.0, b.0), f(a.1, b.1), f(a.2, b.2), f(a.3, b.3))

fn main(
  x: f32[n, d] = normal(1, [200, 2]),
  labels: i64[n] = prod(normal(1, [200, 2]), axis=1) > 0,
  classes: i64 = 2,
  hidden: i64 = 16,
  steps: i64 = 20,
) {
  let (w1, w2) = (normal(2, [d, hidden]) / sqrt(d), normal(3, [hidden, classes]) / sqrt(hidden))
  var weights = (w1, fill([hidden], 0f32), w2, fill([classes], 0f32))
  var speeds = each((w, _) => 0 * w, weights, weights)
  var losses = fill([steps], 0f32)
  for t in range(steps) {
    let (loss, slopes) = gradients(x, labels, weights)
    losses[t] = loss
    speeds = each((v, g) => 0.9 * v - 0.2 * g, speeds, slopes)
    weights = each((+), weights, speeds)
  }
  losses
}
