# The most valuable choice of items that fits a weight limit. Gives its value, and which items are in it.

# test: [3, 4, 2]; [4, 5, 3]; 6 => 8; [false, true, true]
fn main(weights: i64[n] = randint(1, [20], 1, 40), values: i64[n] = randint(2, [20], 1, 100), limit: i64 = 100) {
  var best = fill([limit + 1], 0i64)
  var helps = fill([n, limit + 1], false)
  for k in range(n) {
    let with = generate([limit + 1], room => where(room >= weights[k], best[room - weights[k]] + values[k], 0))
    helps[k] = with > best
    best = max(best, with)
  }

  var (room, taken) = (limit, fill([n], false))
  for k in range(n - 1, -1, -1) {
    if helps[k, room] {
      taken[k] = true
      room -= weights[k]
    }
  }
  (best[limit], taken)
}
