# The library's functions at their edges.

# test: [-2.5, -0.0, 0.0, inf, nan] => [-1.0, 0.0, 0.0, 1.0, nan]; [false, false, false, true, false]; [true, true, true, false, false]; [-1.0, 0.0, 0.0, 1.0, nan]
fn classes(x: f32[n]) = (sign(x), isinf(x), isfinite(x), clamp(x, -1, 1))

# test: [-7, 0, 9]; [0, 200] => [-1, 0, 1]; [0, 1]; [true, true, true]
fn integerClasses(k: i8[n], u: u8[m]) = (sign(k), sign(u), isfinite(k))

# test: [1.0, -1.0, 0.0, 5.0, -5.0, -7.5]; [0.0, 0.0, 0.0, inf, inf, 2.0] => [inf, -inf, nan, 0.0, -1.0, -4.0]; [nan, nan, nan, 5.0, inf, 0.5]; [inf, -inf, nan, 0.0, 0.0, -3.0]
fn floatDivision(a: f64[n], b: f64[n]) = (a // b, a % b, quot(a, b))

# test: 2; -1 => error: negative
fn negativePower(a: i64, k: i64) = a ** k

# test: -3+4j => 1.0+2.0j; -7.0-24.0j; -3.0+4.0j; -0.12-0.16j; -0.6+0.8j; true; 1.0+2.0j
fn complexFunctions(z: c128) = (sqrt(z), z ** 2, exp(log(z)), 1 / z, sign(z), z != conj(z), z ** 0.5)

# Division scales its operands, so large ones do not overflow.
# test: 3e30+4e30j => 1.0+0.0j; 5e30
fn largeComplex(z: c64) = (z / z, abs(z))

# test: [1+1j, 2-1j, 0+2j] => 3.0+2.0j; -2.0+6.0j; [1.0+1.0j, 3.0+0.0j, 3.0+2.0j]; 2.2222222; [1.0+3.0j, 2.0-1.0j]
fn complexFolds(z: c64[n]) = (sum(z), prod(z), cumsum(z), variance(z), permute((+), fill([2], 0), [0, 1, 0], z))

# Halves accumulate in f32, in a fold that is spelled out too.
# test: fill([4096], 1.0) => 4096.0; 4096.0; 4096.0; 1.0; 4096.0
fn halves(h: f16[n]) = f32((fold((+), 0, h), cumsum(h)[-1], h @ h, mean(h), permute((+), [0f16], fill([n], 0), h)[0]))

# test: [[1, 5, 5], [7, 0, 7]] => 3; [1, 0]; [[0, 1, 0]]; 4.1666667; 0
fn places(a: i32[m, n]) = (argmax(a), argmax(a, axis=1), argmin(a, axis=0, keepdims=true), mean(a), argmin(a > 1))

# Only a result that exists can be of nothing.
# test: fill([0, 3], 1) => 0
# test: fill([3, 0], 1) => error: empty
fn leastOfRows(a: i64[m, n]) = sum(min(a, axis=1))

# test: [[1, 2], [3, 4]]; [1, -1] => [-1, -1]; [-2, -2]; 2; [[[7, 10], [15, 22]], [[-7, -10], [-15, -22]]]; [[-2, -2], [2, 2]]
fn products(a: i32[n, n], v: i32[n]) = (a @ v, v @ a, v @ v, stack((a, -a)) @ a, v @ stack((a, -a)))

# The axis that a product sums over does not stretch.
# test: [[1], [2]]; [[1, 2], [3, 4]] => error: shape
fn thinProduct(a: i64[m, 1], b: i64[k, n]) = a @ b

# test: [100, 100] => 20000; 32
fn wideDot(a: i8[n]) = (dot(a, a), a @ a)

# test: 0.25; 1 => [0.0, 0.25, 0.5, 0.75]; [0.25]; [1.0, 0.625, 0.25]; [0.0, 1.0]; 0
fn ranges(x: f32, n: i64) = (range(0, 1, x), linspace(x, 9, n), linspace(1, x, 3), range(2, dtype=f32), len(range(-n)))

# test: 0 => error: zero
fn rangeStep(s: i64) = range(0, 5, s)

# test: [1, 2]; 2 => [1, 1, 2, 2]
# test: [1, 2]; -1 => error: negative
fn repeatAll(x: i64[n], k: i64) = repeat(x, k)

# test: [2.0, nan, 1.0, 2.0, nan] => [1.0, 2.0, nan]; [2.0, 2.0, 1.0, nan, nan]; [1, 3]; [2, 0, 3, 1, 4]
fn withNan(x: f16[n]) = (f32(unique(x)), f32(sort(x, descending=true)), searchsorted(sort(x), [2, nan]), sortBy(x, range(n)))

# test: [[2, 1], [1, 2]] => [[1, 2], [1, 2]]; [[0.5, 1.0], [0.5, 1.0]]; [[false, true], [false, true]]
fn sortPairs(k: u8[m, n]) = (sortBy(k, (k, k / 2)), sort(k > 1))

# test: [1, 2, 3]; [0, 2, 1] => error: bounds
# test: [1, 2, 3]; [0, 4] => error: bounds
# test: [1, 2, 3]; [-1, 2] => error: bounds
fn badSegments(x: i64[n], off: i64[m]) = foldSeg((+), 0, x, off)

# test: [1, 2, 3]; [0, 1, 3] => [7, 7, 7]; [1.5, 2.5, 5.5]
# test: [1, 2, 3]; [0, 2] => error: bounds
fn segmentScans(x: i32[n], off: i64[m]) = (scanSeg((p, q) => p, 7, x, off), scanSeg((+), 0.5, x, off))

# A reversed scan keeps its operands' order, and has the seed on the right.
# test: [1, 2, 3] => [1, 2, 3]; [9, 9, 9]; [2, 3, 9]
fn reversedOrder(x: i64[n]) = (
  scan((p, q) => p, 9, x, reverse=true),
  scan((p, q) => q, 9, x, reverse=true),
  scan((p, q) => p, 9, x, reverse=true, exclusive=true),
)

# test: [[1, 2], [3, 4]] => [14, 26]
fn seedForEach(a: i64[m, n]) = fold((+), [10, 20], a, axis=0)

# Every type's numbers stay in range and have the right moments.
# test: 7 => true; true; true; true; true
fn draws(seed: i64) {
  let near = (x, want) => abs(x - want) < 0.02
  let (u, z) = (uniform(seed, [200, 200], dtype=f64), normal(seed, [200, 200], dtype=f64))
  let k = randint(seed, [9000], 250, 256, dtype=u8)
  (near(mean(u), 0.5), near(mean(z), 0) && near(std(z), 1), near(mean(z[:, ::2] * z[:, 1::2]), 0),
   max(uniform(seed, [9000], dtype=bf16)) < 1 && max(uniform(seed, [9000], dtype=f16)) < 1, min(k) == 250 && max(k) == 255)
}

# test: 3; 3 => error: empty
# test: 0; 300 => error: type
fn badRange(low: i64, high: i64) = randint(1, [2], low, high, dtype=u8)

# Random numbers are a function of seed and position, and stay in range.
# test: 5; 200000 => true; true; true; -2; 2; true
fn seeds(seed: i64, n: i64) {
  let u = uniform(seed, [n])
  let k = randint(seed, [n], -2, 3)
  (all(u[:100] == uniform(seed, [100])), any(u != uniform(seed + 1, [n])), min(u) >= 0 && max(u) < 1, min(k), max(k), abs(std(normal(seed, [n])) - 1) < 0.02)
}

# The stream is Philox4x32-10; seed 0 begins with its published first block.
# test: 0; 6 => [6694888, 14772677, 12343212, 10158299, 16311500, 6074880]
# test: 42; 6 => [10283760, 7861577, 1228624, 5718707, 16571169, 5487212]
fn stream(seed: i64, n: i64) = i64(uniform(seed, [n]) * 16777216)
