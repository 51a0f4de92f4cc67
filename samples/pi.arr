# Pi, from the share of random points that land in a quarter circle. The points are never stored.
#
#     arr run samples/pi.arr points=5e7

fn main(points: i64 = 10_000_000) {
  let (x, y) = (uniform(1, [points]), uniform(2, [points]))
  4 * sum(x * x + y * y < 1) / points
}

# test: 100_000 => true
fn isNear(points: i64) = abs(main(points) - pi) < 0.02
