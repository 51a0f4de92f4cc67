fn doubled(x: i64) = 2 * x
