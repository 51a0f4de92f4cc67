# The means and covariances of the columns of a table that need not fit in memory. It is read once, a chunk at a
# time, from a file or a pipe.
#
#     arr run samples/covariance.arr --entry readings rows=2e5 -o - | arr run samples/covariance.arr - d=3 --memory 1M

# Made as they are written. The second column follows the first.
fn readings(rows: i64 = 10_000) = generateSeq(rows, i => normal(i, [3]) @ [[1, 2, 0], [0, 1, 0], [0, 0, 3]] + 100)

# A part is its count, its means and its sums of products about those, so no large sums cancel.
fn join((n, a, p), (m, b, q)) {
  let (gap, share) = (b - a, m / max(n + m, 1))
  (n + m, a + share * gap, p + q + n * share * gap[:, None] * gap)
}

# test: [[1, 2], [3, 6], [5, 4]] => [3, 4]; [[4, 2], [2, 4]]
fn main(table: seq f32[d] = readings()) {
  let none = fill([d, d], 0.0)
  let (count, means, products) = foldSeq(join, (0.0, none[0], none), mapSeq(row => (1.0, f64(row), none), table))
  (means, products / (count - 1))
}
