# Fourier transforms: types, axes, lengths and nesting.

fn near(a, b) = max(abs(a - b)) < 1e-9

fn noise(extents) {
  let k = reshape(range(size(fill(extents, 0))), extents) + 7
  complex(k * k % 101 / 50 - 1, k * k % 89 / 44 - 1)
}

# test: [1, 0, 0, 0, 0] => [1.0+0.0j, 1.0+0.0j, 1.0+0.0j]; [1.0, 0.0, 0.0, 0.0, 0.0]
# test: [3] => [3.0+0.0j]; [3.0]
# test: [3, 1] => [4.0+0.0j, 2.0+0.0j]; [3.0, 1.0]
# test: [] => error: empty
fn single(x: f32[n]) = (rfft(x), irfft(rfft(x), n))

# Halves are transformed in single precision, and integers in double.
# test: [16777217, 0] => 16777217; 16777216; 4097.0
fn precisions(x: i32[n]) = (i64(real(fft(x)[0])), i64(real(fft(f32(x))[0])), real(rfft(f16(x % 2 * 4095 + 1))[0]))

# test: 13 => true
# test: 60 => true
fn definition(n: i64) {
  let x = noise([n])
  near(fft(x), generate([n], k => sum(x * exp(-2j * pi * k * range(n) / n))))
}

# More axes than a library takes at once, and some of length 1.
# test: 2; 3; 4; 5 => true; true; true; true
# test: 3; 1; 2; 1 => true; true; true; true
fn fourAxes(p: i64, q: i64, r: i64, s: i64) {
  let z = noise([p, q, r, s])
  (
    near(fftn(z), fft(fft(fft(fft(z, 0), 1), 2), 3)),
    near(ifftn(fftn(z)), z),
    near(rfftn(real(z)), fftn(real(z))[:, :, :, :s // 2 + 1]),
    near(irfftn(z, [p, q, r, s]), irfft(ifftn(z, [0, 1, 2]), s)),
  )
}

# The last axis given is the one that is halved.
# test: 4; 3; 5 => [3, 3, 5]; true; true
fn orderOfAxes(p: i64, q: i64, r: i64) {
  let x = real(noise([p, q, r]))
  let s = rfftn(x, axes=[-1, 0])
  (shape(s), near(s, fft(rfft(x, axis=0))), near(irfftn(s, [r, p], axes=[-1, 0]), x))
}

# A spectrum is cut, or filled with zeros, to suit the length.
# test: [4, 2, 8]; 2 => [3.0, 1.0]
# test: [4]; 4 => [1.0, 1.0, 1.0, 1.0]
# test: [4]; 0 => error: empty
fn otherLength(s: c64[m], n: i64) = irfft(s, n)

# test: [[2, 0], [4, 0]] => [[1.0, 1.0], [2.0, 2.0]]
fn lastAxesByDefault(s: c64[m, k]) = irfftn(s, [2])

# test: fill([0, 4], 1.0) => [0, 3]; 0.0
fn noRows(a: f32[m, n]) = (shape(rfft(a)), sum(abs(rfft(a))))

# test: [] => 0.0
# test: [1, 2] => 4.0
fn guarded(x: f32[n]) = if n > 0 { sum(abs(fft(x))) } else { 0 }

# test: [[1, 2], [3, 5]]; [1, 0] => [8.0, 3.0]
# test: [[1, 2], [3, 5]]; [2, 0] => error: bounds
fn inLambda(a: f32[m, n], rows: i64[k]) = map(i => real(fft(a[i])[0]), rows)

# test: [[1, 2], [3, 5]]; [1, 9] => [8.0, 0.0]
fn whereChosen(a: f32[m, n], rows: i64[k]) = where(rows < m, real(fft(a[rows])[:, 0]), 0)

# Each row stops by itself. Two transforms multiply by n, and reverse all but the first element.
# test: [[1, 2, 3], [1, 2, 3], [1, 2, 3]] => [[1.0, 2.0, 3.0], [3.0, 9.0, 6.0], [9.0, 18.0, 27.0]]
fn inLoop(a: f64[m, n]) = generate([m], i => {
  var x = a[i]
  for t in range(i) { x = real(fft(fft(x))) }
  x
})

# More lengths than there is room for plans, twice over.
# test: 20 => 420.0
fn manyLengths(n: i64) {
  var total = 0.0
  for t in range(2 * n) { total += real(fft(fill([t % n + 1], 1.0))[0]) }
  total
}

# test: [1, 2, 3] => error: foldSeg
fn ragged(x: f32[n]) = generate([n], i => sum(abs(fft(x[:i + 1]))))

# test: [1j] => error: type
fn realOfComplex(z: c64[n]) = rfft(z)

# test: 1.0 => error: bounds
fn ofNumber(x: f32) = fft(x)

# test: [[1]] => error: shape
fn tooManyLengths(s: c64[m, k]) = irfftn(s, [2, 2], axes=[1])

# test: [[1, 2], [3, 5], [0, 1]] => [12.0, 4.0]; [[3.0, 1.0], [8.0, 2.0], [1.0, 1.0]]
fn inSequence(a: f32[m, n]) {
  let spectra = mapSeq(x => abs(rfft(x)), toSeq(a))
  (foldSeq((+), 0, spectra), fromSeq(spectra))
}

# Many rows that are computed as they are transformed, against rows in memory. The lengths end on rounds of
# eight, two and four, and the last block is short.
# test: 530; 64 => true; true
# test: 259; 128 => true; true
# test: 35; 1024 => true; true
# test: 9; 4096 => true; true
fn onChip(rows: i64, n: i64) {
  let (x, y) = (materialize(uniform(1, [rows, n])), materialize(uniform(2, [rows, n])))
  let agree = (a, b) => max(abs(a - b)) < 1e-6 * n
  let z = materialize(complex(x, y))
  (agree(rfft(x - 2 * y), rfft(x) - 2 * rfft(y)), agree(fft(1j * z), 1j * fft(z)) && agree(ifft(n * fft(z)), n * z))
}
