# Each way in which a kernel walks its elements, at the sizes that choose it and at their edges.

# A checksum that depends on the place of every element.
fn digest(a) = sum(i64(flatten(a)) * (range(size(a)) % 1009 + 1))

# Rows held in registers across two folds and a map: whole vectors, odd lengths, and too long to hold.
# test: reshape(range(2624) * 7919 % 101 - 50, [41, 64]) => 3396768399
# test: reshape(range(2479) * 7919 % 101 - 50, [37, 67]) => 3354695646
# test: reshape(range(9234) * 7919 % 101 - 50, [9, 1026]) => 234291277772
# test: reshape(range(45056) * 7919 % 101 - 50, [11, 4096]) => 4628507681922
# test: reshape(range(73800) * 7919 % 101 - 50, [9, 8200]) => 15242013634256
fn heldRows(a: i32[m, n]) {
  let below = a - max(a, axis=1, keepdims=true)
  digest(materialize(below * 7 - fold((+), 0, below, axis=1, keepdims=true)))
}

# A fold along each row that feeds a fold down each column.
# test: reshape(range(153728) * 7919 % 101 - 50, [1201, 128]) => -696221
# test: reshape(range(36300) * 7919 % 101 - 50, [1100, 33]) => 104659
# test: reshape(range(153000) * 7919 % 101 - 50, [300, 510]) => -337927
# test: reshape(range(180000) * 7919 % 101 - 50, [300, 600]) => 173014
fn rowsIntoColumns(a: i32[m, n]) = digest(((a @ i32(range(n) % 3)) % 5) @ a)

# Neighbouring columns share a loop.
# test: reshape(range(307200) * 7919 % 101 - 50, [300, 1024]) => 9623; 25523278
# test: reshape(range(328000) * 7919 % 101 - 50, [40, 8200]) => -234708; 39016741
# test: reshape(range(308100) * 7919 % 101 - 50, [300, 1027]) => -6011; 25363837
fn columns(a: f32[m, n]) = (digest(materialize(sum(a, axis=0))), digest(materialize(argmax(a, axis=0))))

# Transposing tiles: whole and partial, with vectors on both sides, one, or neither.
# test: reshape(range(8192) * 7919 % 101 - 50, [1, 128, 64]) => 240971; 4324591; 240971
# test: reshape(range(80784) * 7919 % 101 - 50, [33, 36, 68]) => -1495751; 40251110; -1495751
# test: reshape(range(17688) * 7919 % 101 - 50, [2, 67, 132]) => -190057; 9540843; -190057
# test: reshape(range(9585) * 7919 % 101 - 50, [3, 45, 71]) => 141365; 5202952; 141365
fn transposes(a: f32[p, m, n]) = (
  digest(materialize(transpose(a, [0, 2, 1]))),
  digest(materialize(transpose(a) + 1)),
  digest(materialize(transpose(materialize(i8(a)), [0, 2, 1]))),
)

# Long segments among short ones, several to a block.
# test: reshape(range(20000) * 7919 % 101 - 50, [20000]); 700 => 22678
# test: reshape(range(3000) * 7919 % 101 - 50, [3000]); 500 => 3639
fn unevenSegments(x: i64[n], k: i64) {
  let lengths = generate([k], i => if i % 97 == 5 { 3 * i } else { i % 7 })
  digest(materialize(foldSeg((+), 0, x, min(cumsum(lengths), n))))
}

# Scans down a few long columns, in chunks; the operator does not commute.
# test: reshape(range(15005) * 7919 % 101 - 50, [3001, 5]) => 16351830409470648; -76332633
# test: reshape(range(90300) * 7919 % 101 - 50, [129, 700]) => 96839167335174337; -2144260
# test: reshape(range(12800) * 7919 % 101 - 50, [200, 64]) => 13666927293526673; -4905451
fn downColumns(a: i32[m, n]) {
  let maps = scan((p, q) => (p.0 * q.0, q.0 * p.1 + q.1), (1, 0), (2 * u32(a) + 1, u32(a)), axis=0)
  (digest(materialize(maps.1)), digest(materialize(scan((+), 0, f32(a), axis=0, exclusive=true))))
}

# All pairs, in chunks, with several rows to a thread.
# test: reshape(range(1100) * 7919 % 101 - 50, [1100]) => 19027211267
# test: reshape(range(1027) * 7919 % 101 - 50, [1027]) => 17623451089
fn allPairs(x: f32[n]) = digest(materialize(generate([n], i => sum(abs(x - x[i])))))

# Folds that take a scan's prefixes as they are made: by a thread, by a warp and in tiles.
# test: reshape(range(350) * 7919 % 101 - 50, [50, 7]) => 96982; 26693
# test: reshape(range(12000) * 7919 % 101 - 50, [300, 40]) => 4411947; 5411789
# test: reshape(range(3500) * 7919 % 101 - 50, [5, 700]) => 1500; 30580
# test: reshape(range(80008) * 7919 % 101 - 50, [2, 40004]) => 300; 351702
# test: reshape(range(33333) * 7919 % 101 - 50, [1, 33333]) => 100; 95051
fn riders(a: i32[m, n]) = (
  digest(materialize(max(cummax(a) - a, axis=1))),
  digest(materialize(sum(cumsum(a) % 7, axis=1))),
)

# One whose scan is also read after an assignment, and one with no elements.
# test: [3, 1, 4] => 5; [9, 1, 4]; 0
fn ridesBeside(x: i64[n]) {
  var a = x + 0
  let gaps = cumsum(a) - 2 * a + 2
  a[0] = 9
  (sum(gaps), a, sum(cumsum(x[:0]) * 2))
}

# Negations under a chain of minima, which an assembler may fuse.
# test: reshape(range(144) * 7919 % 101 - 50, [12, 12]) => -3771
fn negatedMinima(a: i32[n, n]) = digest(materialize(min(-min(max(a * 2, materialize(transpose(a))), a + 3), axis=1)))

# A shift count has 64 bits.
# test: [1, 1]; [4294967296, 4294967297] => [0, 0]; [0, 0]; [0, 0]
fn wideShifts(a: u32[n], k: i64[n]) = (a << k, (2 * a) >> k, i64(a) << k)

# A reciprocal root skips the scaling of subnormals only where its operand cannot be one.
# test: [1e-20, 3.0] => [1e20, 0.33333333]; [0.25, 0.2]
fn roots(x: f32[n]) = (rsqrt(x * x), rsqrt(x * x + 16))

# Neighbouring divisions by one extent, in a stored window.
# test: reshape(range(20), [4, 5]) => 3570
fn wrappedWindows(a: i32[m, n]) = digest(stencil(s => max(materialize(s[-1:2, -1:2])), a, (wrap, clamp)))

# A team that another fold asked for has no first element to stand on in an empty row.
# test: fill([9, 0], 1); fill([9, 100], 1) => fill([9, 0], 0)
fn emptyHeldRows(a: i32[m, n], b: i32[m, k]) = (
  a + fold((+), 0, a, axis=1, keepdims=true) + fold((+), 0, b, axis=1, keepdims=true)
)

# A row's fold cannot be shared by a team whose threads take different sides of a branch.
# test: reshape(range(240000) * 7919 % 101 - 50, [300, 20, 40]) => 33567736
fn rowsUnderBranch(a: i32[b, m, n]) {
  let weights = fold((+), 0, a * i32(range(n) % 3), axis=2, keepdims=true) % 5
  digest(materialize(stencil(s => s[0, -1], fold((+), 0, weights * a, axis=1), constant(0))))
}

# The upper half of a product, times another factor that is the same for every element.
# test: 100000; 12345678901234567; 77 => 108264355430594135
fn upperHalf(n: i64, a: u64, c: u32) = digest(materialize(generate([n], i => u32((a * u64(u32(i * i))) >> 32) * c + u32(i))))
