# For each query, the nearest point and its distance. The table of all distances is never stored.
#
#     arr run samples/nearest.arr '[[0, 0], [5, 5]]' 'normal(1, [1000, 2])' -o index.npy -o distance.npy

# test: [[0, 0], [5, 5]]; [[9, 8], [3, 4], [0, 1]] => [2, 1]; [1.0, 2.236068]
fn main(queries: f32[m, d] = uniform(1, [5, 3]), points: f32[n, d] = uniform(2, [100_000, 3])) {
  let squares = sum((queries[:, None, :] - points) ** 2, axis=2)
  (argmin(squares, axis=1), sqrt(min(squares, axis=1)))
}
