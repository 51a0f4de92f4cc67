# The mean, the deviation and the range of each channel.
fn main(rows: seq f32[n]) {
  let count = foldSeq((+), 0i64, mapSeq(_ => 1, rows))
  let middle = foldSeq((+), 0, rows) / count
  let squares = foldSeq((+), 0, mapSeq(row => row * row, rows)) / count
  (middle, sqrt(squares - middle ** 2), foldSeq(min, inf, rows), foldSeq(max, -inf, rows))
}
