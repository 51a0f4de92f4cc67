# Groups the rows of a table into k clusters, by Lloyd's method. Gives the centres, and each row's cluster.
#
#     arr run samples/kmeans.arr --entry blobs -o points.csv
#     arr run samples/kmeans.arr points.csv k=3 -o centres.csv -o clusters.csv

fn blobs(n: i64 = 600) = [[0, 0], [8, 1], [3, 7]][randint(1, [n], 0, 3)] + normal(2, [n, 2])

fn squares(points, centres) = sum((points[:, None, :] - centres) ** 2, axis=2)

# Each is the point farthest from those before it.
fn spread(points, k) {
  var centres = points[:1]
  while len(centres) < k {
    centres = concat((centres, points[argmax(min(squares(points, centres), axis=1)), None]))
  }
  centres
}

# test: [[0, 0], [9, 9], [0, 2], [7, 9]]; 2 => [[0, 1], [8, 9]]; [0, 1, 0, 1]
fn main(points: f32[n, d] = blobs(), k: i64 = 3, limit: i64 = 100) {
  assert(!any(isnan(points)), "the table has an empty cell")
  var (centres, clusters) = (spread(points, k), fill([n], -1))
  for _ in range(limit) {
    let nearest = argmin(squares(points, centres), axis=1)
    if all(nearest == clusters) { break }
    let counts = histogram(nearest, k)[:, None]
    centres = where(counts > 0, permute((+), fill([k, d], 0f32), nearest, points) / counts, centres)
    clusters = nearest
  }
  (centres, clusters)
}
