# Random numbers as a function of seed and position: Philox4x32-10 (Salmon and others, 2011).

fn _philoxRound(state) {
  let (c0, c1, c2, c3, k0, k1) = state
  let (m0, m1) = (0xd2511f53u32, 0xcd9e8d57u32)
  (_multiplyHigh(m1, c2) ^ c1 ^ k0, m1 * c2, _multiplyHigh(m0, c0) ^ c3 ^ k1, m0 * c0, k0 + 0x9e3779b9, k1 + 0xbb67ae85)
}

fn _fiveRounds(state) = _philoxRound(_philoxRound(_philoxRound(_philoxRound(_philoxRound(state)))))

# The four words of a counter, as two pairs.
fn _block(seed, counter) {
  if !_is(seed, "integer") | (_rank(seed) != 0) { _error("wrong type: a seed must be one integer") }
  let key = u64(seed)
  let s = _fiveRounds(_fiveRounds((u32(counter), u32(counter >> 32), 0u32, 0u32, u32(key), u32(key >> 32))))
  ((s.0, s.1), (s.2, s.3))
}

# Element i where each counter serves `count` of them: its block, and its place there. Neighbours in a block differ
# only in their place, so a thread that makes them all runs the rounds once.
fn _draw(seed, i, count) = (_block(seed, _indexQuotient(i, count)), _indexRemainder(i, count))

fn _either(bit, pair) = where(bit == 0, pair.0, pair.1)

# Words 2i and 2i + 1 of the stream.
fn _words(seed, i) {
  let (block, place) = _draw(seed, i, 2)
  _either(place, block)
}

fn _joined(words) = u64(words.0) | u64(words.1) << 32

# The top bits of a word as a fraction in [0, 1), with no more bits than the type holds exactly.
fn _fraction(word, dtype, bits) = dtype(word >> (_bits(word) - bits)) * 0.5 ** bits

fn _drawn(shape, f) = map(f, _places(fill(shape, 0)))

fn _floatType(dtype) = if _is(dtype, "float") { dtype } else { _error("wrong type: dtype must be a float type") }

fn uniform(seed, shape, dtype = f32) = _drawn(shape, i => if _bits(_floatType(dtype)) == 64 {
  _fraction(_joined(_words(seed, i)), f64, 53)
} else {
  let bits = if !_is(dtype, "half") { 24 } else if dtype(257) == 257f32 { 11 } else { 8 }
  let (block, place) = _draw(seed, i, 4)
  dtype(_fraction(_either(place & 1, _either(place & 2, block)), f32, bits))
})

# The cosine and sine of v whole turns, for an f32. Quarter turns come off exactly, and short series do the rest.
fn _onCircle(v) {
  let quarters = round(4 * v)
  let (r, k) = ((4 * v - quarters) * (pi / 2), i32(quarters))
  let t = r * r
  let c = 1 + t * (-1 / 2 + t * (1 / 24 + t * (-1 / 720 + t * (1 / 40320))))
  let s = r + r * t * (-1 / 6 + t * (1 / 120 + t * (-1 / 5040 + t * (1 / 362880))))
  let (x, y) = where(k & 1 == 0, (c, s), (-s, c))
  where(k & 2 == 0, (x, y), (-x, -y))
}

# Box and Muller's method: two uniform numbers give a radius and an angle, and so two elements.
fn normal(seed, shape, dtype = f32) = _drawn(shape, i => {
  let (u, point, place) = if _bits(_floatType(dtype)) == 64 {
    let ((first, second), place) = _draw(seed, i, 2)
    let angle = 2 * pi * _fraction(_joined(second), f64, 53)
    (_fraction(_joined(first), f64, 53), (cos(angle), sin(angle)), place)
  } else {
    let (block, place) = _draw(seed, i, 4)
    let (first, second) = _either(place & 2, block)
    (_fraction(first, f32, 24), _onCircle(_fraction(second, f32, 24)), place)
  }
  dtype(sqrt(-2 * log(1 - u)) * _either(place & 1, point))
})

# Scaling 64 bits to the range biases no value by more than the range over 2 ** 64.
fn randint(seed, shape, low, high, dtype = i64) {
  if !(_is(low, "integer") & _is(high, "integer") & _is(dtype, "integer")) { _error("wrong type: randint takes integers") }
  assert(low < high, "the range of randint is empty")
  let fits = x => (i64(dtype(x)) == i64(x)) & ((dtype(x) < 0) == (x < 0))
  assert(fits(low) & fits(high - 1), "the range of randint does not fit its type")
  _drawn(shape, i => dtype(u64(low) + _multiplyHigh(_joined(_words(seed, i)), u64(high) - u64(low))))
}
