# Bounds, steps and counts that are at the ends of their types.

fn outline(r) = (len(r), if len(r) > 0 { r[len(r) - 1] } else { 0 })

# test: [0x7fffffffffffffff, -0x8000000000000000]; [-5, 0x7fffffffffffffff]; [1, 2 ** 62] => [0, 4]; [0, 2 ** 62]
# test: [0x7fffffffffffffff, 0]; [-2, 0]; fill([2], -0x8000000000000000) => [2, 0]; [-1, 0]
# test: [0]; [9]; [0x7fffffffffffffff] => [1]; [0]
# test: [-2 ** 62]; [2 ** 62]; [1] => error: too many
fn inLambda(a: i64[n], b: i64[n], s: i64[n]) = zipWith((a, b, s) => outline(range(a, b, s)), a, b, s)

# test: 0x7fffffffffffffff; -5; 1 => 0; 0
# test: -0x8000000000000000; 0x7fffffffffffffff; 2 ** 62 => 4; 2 ** 62
fn onHost(a: i64, b: i64, s: i64) = outline(range(a, b, s))

# test: [0x7fffffffffffffff, 1, 5]; [-0x8000000000000000, 4, -0x7fffffffffffffff] => 3
# test: [-0x8000000000000000]; [0x7fffffffffffffff] => error: too many
fn inLoop(a: i64[n], b: i64[n]) {
  var turns = 0
  for i in range(n) {
    for j in range(a[i], b[i]) { turns += 1 }
  }
  turns
}

# test: [0, 0xffffffffffffffffu64]; 0x8000000000000001u64 => [0, 2]
fn unsigned(stops: u64[n], s: u64) = map(stop => len(range(1, stop, s)), stops)

# Bounds a fixed distance apart keep a shape that can be returned.
# test: [0, 0]; 5 => [[5, 6], [6, 7]]
# test: [0, 0]; 0x7fffffffffffffff - 2 => error: wrapped
fn together(x: i64[n], k: i64) = generate([n], i => range(k + i, k + i + 2))

# test: [5, 6]; [0, 0x7fffffffffffffff] => [0, 0]; [0, 0]
fn fromTheEnd(x: i64[n], k: i64[m]) = (map(k => len(x[max(k, 0):-5]), k), map(k => len(x[-5:max(k, 0):-1]), k))

# test: 2 ** 62; -0x8000000000000000 => 1; 2 ** 62 - 1
# test: 2 ** 62; 2 ** 62 - 1 => 2; 2 ** 62 - 1
fn longStride(n: i64, s: i64) = outline(range(n)[::s])

# test: [5, 6, 7]; 0x7fffffffffffffff => 0; 3; 1; 1; 0
fn farBounds(x: i64[n], k: i64) = (len(x[k:]), len(x[:k]), len(x[::k]), len(x[::-k]), len(x[k:-9]))

# test: [1, 2, 3]; 0xffffffffffffffffu64 => [1, 2, 3]
# test: [1, 2, 3]; 4 => [3, 1, 2]
# test: []; 4 => []
fn unsignedRoll(x: i64[n], k: u64) = roll(x, k)

# test: 2 => 4
# test: 0xffffffffffffffffu64 => error: too many
fn unsignedRepeat(k: u64) = len(repeat([1, 2], k))

# test: 2 => 2
# test: 0xffffffffffffffffu64 => error: too many
fn unsignedExtent(k: u64) = len(fill([k], 0))

# The ends may be farther apart than the largest float, and a step may dwarf them.
# test: 1e308 => [-1e308, 0.0, 1e308]; [-1e308, 0.0]; [0.0]; [0.0]; 0
fn farEnds(x: f64) = (linspace(-x, x, 3), range(-x, x, x), range(0, 1, x * x), range(0, 1 / x / 1e10, x), len(range(1, 0, x * x)))
