# The Levenshtein distance from each word to one target. Each word keeps a row of the table to itself.

fn distance(word, target: u8[m]) {
  var row = range(m + 1, dtype=i32)
  for letter in word {
    var diagonal = row[0]
    row[0] += 1
    for j in range(m) {
      let best = min(diagonal + (letter != target[j]), min(row[j], row[j + 1]) + 1)
      diagonal = row[j + 1]
      row[j + 1] = best
    }
  }
  row[m]
}

# test: [[1, 2, 3, 3], [2, 3, 0, 0], [9, 9, 9, 9]]; [4, 2, 0]; [1, 2, 3] => [1, 1, 3]
fn main(
  words: u8[n, longest] = randint(1, [8, 12], 0, 4, dtype=u8),
  lengths: i64[n] = randint(2, [8], 6, 13),
  target: u8[m] = randint(3, [10], 0, 4, dtype=u8),
) = generate([n], i => distance(words[i, :lengths[i]], target))
