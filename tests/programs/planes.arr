# Arrays with a few planes or channels, which become arrays of their own. The checksums are those of the unfused plan.

fn noise(n) = materialize(i32((range(n) * 7919 + range(n) ** 2 % 613) % 251))
fn digest(a) = sum(i64(flatten(materialize(a))) * (range(size(a)) % 1009 + 1))

let down = [0, 1, 0, -1, 0, 1, -1, -1, 1]
let across = [0, 0, 1, 0, -1, 1, 1, -1, -1]

# Each plane moves its own way, and all meet in a sum; no turns, and some.
# test: reshape(range(9 * 64 * 260) * 7919 % 251, [9, 64, 260]); 0 => 9437293039
# test: reshape(range(9 * 64 * 260) * 7919 % 251, [9, 64, 260]); 3 => 9468037851
# test: reshape(range(9 * 67 * 259) * 7919 % 251, [9, 67, 259]); 2 => 10013394058
fn streams(start: i32[9, h, w], steps: i64) {
  var f = start
  for t in range(steps) {
    let arrived = generate([9, h, w], (q, i, j) => f[q, (i - down[q]) % h, (j - across[q]) % w])
    f = where(f[0] % 2 == 0, arrived[[0, 3, 4, 1, 2, 7, 8, 5, 6]], (i32(sum(arrived, axis=0)) + arrived) % 251)
  }
  digest(f)
}

# Two such arrays beside others, with a plane that the turn picks.
# test: 4100; 4 => -528638117; 4275857409; 4045665039; 3835
fn several(n: i64, steps: i64) {
  var (u, other, v, top) = (reshape(noise(3 * n), [3, n]), noise(n), fill([3, n], 1i32), 0i32)
  for t in range(steps) {
    (u, v) = (stack((u[1] - v[2], u[2] * 3, u[0] ^ other)), v + u[t % 3] - min(u, axis=0))
    other += max(v, axis=0)
    top = max(u) - top
  }
  (digest(u), digest(v), digest(other), top)
}

# test: 4100 => error: bounds
fn missingPlane(n: i64) {
  var u = reshape(noise(3 * n), [3, n])
  for t in range(2) { u = u[[1, 2, 3]] + max(u, axis=0) }
  digest(u)
}

# The channels' folds ride a scan with the row's own; the last has an order.
# test: 40; 75 => 212132721; 988620
fn channels(rows: i64, n: i64) {
  let colour = materialize(reshape(noise(rows * n * 3), [rows, n, 3]))
  let weight = scan((+), 0, reshape(noise(rows * n), [rows, n]), exclusive=true) % 7
  let last = (p, q) => where(q % 5 == 0, q, p)
  (digest(sum(weight[:, :, None] * colour, axis=1) + sum(weight, axis=1, keepdims=true)), digest(fold(last, 0, colour, axis=1)))
}
