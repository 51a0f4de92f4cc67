# The likeliest hidden states behind each of many series of symbols. The model is given as probabilities: of the
# first state, of going from one state to another, and of each symbol in each state.

fn decode(symbols: i64[t], first: f64[k], moves, emits) {
  var score = first + emits[:, symbols[0]]
  var before = fill([t, k], 0)
  for i in range(1, t) {
    let ways = score[:, None] + moves
    before[i] = argmax(ways, axis=0)
    score = max(ways, axis=0) + emits[:, symbols[i]]
  }
  var path = fill([t], argmax(score))
  for i in range(t - 1, 0, -1) { path[i - 1] = before[i, path[i]] }
  path
}

# test: [[0, 1, 2], [2, 2, 0]] => [[0, 0, 1], [1, 1, 0]]
fn main(
  series: i64[n, t] = randint(1, [3, 12], 0, 3),
  first: f64[k] = [0.6, 0.4],
  moves: f64[k, k] = [[0.7, 0.3], [0.4, 0.6]],
  emits: f64[k, symbols] = [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
) = generate([n], s => decode(series[s], log(first), log(moves), log(emits)))
