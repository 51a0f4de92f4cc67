# The likeliest path of a hidden Markov model for each of a batch of sequences. The tables hold logarithms.
fn main(move: f32[states, states], emit: f32[symbols, states], seen: i32[length, batch]) {
  var score = emit[seen[0]]
  var before = fill([length, batch, states], 0u8)
  for t in range(1, length) {
    let ways = score[:, :, None] + move
    before[t] = u8(argmax(ways, axis=1))
    score = max(ways, axis=1) + emit[seen[t]]
  }
  var path = fill([length, batch], 0u8)
  path[length - 1] = u8(argmax(score, axis=1))
  for t in range(length - 1, 0, -1) {
    path[t - 1] = generate([batch], b => before[t, b, path[t, b]])
  }
  (path, max(score, axis=1))
}
