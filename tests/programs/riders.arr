# Folds down columns that ride the rows. The checksums are those of the unfused plan on the CPU.

fn noise(h, w) = materialize(generate([h, w], (i, j) => i32((i * 7919 + j * 104729 + i * j % 613) % 251)))
fn digest(a) = sum(i64(flatten(materialize(a))) * (range(size(a)) % 1009 + 1))

fn gradients(x, dy) {
  let centred = x - max(x, axis=1, keepdims=true)
  let scaled = centred * i32(sum(centred * dy, axis=1, keepdims=true) % 7)
  (scaled - dy, fold((+), 0, scaled * dy, axis=0), min(dy + scaled, axis=0))
}

# test: 1030; 260 => -49012654712; -25117815985; -50463193
# test: 300; 1001 => -55500905930; -108424754492; -729236676
fn storedToo(h: i64, w: i64) {
  let (x, a, b) = gradients(noise(h, w), noise(h, w) % 5)
  (digest(x), digest(a), digest(b))
}

# Here the matrix comes after the fold, and both come from one pass.
# test: 1030; 260 => 65093930591186; 259380282032165
fn matrixLast(h: i64, w: i64) {
  let centred = noise(h, w) - max(noise(h, w), axis=1, keepdims=true)
  let scaled = centred * min(centred * noise(h, w), axis=1, keepdims=true)
  (digest(fold((+), 0, scaled, axis=0)), digest(scaled + 1))
}

# The rows' own results are the state of a loop.
# test: 130; 2100 => 39557; 6102224
fn bothWays(h: i64, w: i64) {
  let a = noise(h, w)
  var (u, v) = (fill([h], 0i32), fill([w], 1i32))
  for t in range(2) {
    u = a @ v % 11
    v = u @ a % 13
  }
  (digest(u), digest(v))
}
