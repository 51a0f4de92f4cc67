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

# ---- Known values

# Sign and scaling, at an odd length and at length 1.
# test: [1+2j, 3-1j, -2+0.5j] => [2.0+1.5j, -0.79903811-2.080127j, 1.7990381+6.580127j]; [0.66666667+0.5j, 0.59967937+2.1933757j, -0.26634604-0.69337567j]
# test: [2+3j] => [2.0+3.0j]; [2.0+3.0j]
fn forwardAndBack(x: c128[n]) = (fft(x), ifft(x))

# The length of an inverse real transform is the one given, odd or even.
# test: [0, 1, 2, 3, 4] => 3; [0.0, 1.0, 2.0, 3.0, 4.0]
fn roundTrip(x: f64[n]) = (len(rfft(x)), irfft(rfft(x), n))

# An inverse real transform leaves its input as it was.
# test: [[1, 5, 2, 7], [3, 0, 4, 9]] => [[1.0, 5.0, 2.0, 7.0], [3.0, 0.0, 4.0, 9.0]]; [[32.0+0.0j, -1.0+11.0j, -10.0+0.0j], [0.0+0.0j, 1.0-7.0j, -6.0+0.0j]]
fn spectrumKept(x: f64[m, n]) {
  let s = rfftn(x, axes=[0, 1])
  let back = irfftn(s, [m, n], axes=[0, 1])
  (back, s + back[0, 0])
}

# The imaginary parts of the first and last bins are ignored, as in NumPy.
# test: (range(4097) == 0) * 8192; 819200 => 1.0; 1.0
fn notHermitian(re: f32[m], k: f32) {
  let y = irfft(complex(re, k * (range(m) % (m - 1) == 0)), 2 * (m - 1))
  (round(min(y)), round(max(y)))
}

# The same in two dimensions.
# test: [[1+5j, 2+1j, 3-2j], [0+1j, 4+0j, 1+7j], [2-3j, 1+1j, 5+0j]] => [[2.1666667, -0.83333333, -0.16666667, -0.16666667], [-0.73285239, -0.29983968, -0.85486085, 0.73285239], [0.56618572, 0.13317302, 1.0215275, -0.56618572]]
fn notHermitian2(s: c128[m, k]) = irfftn(s, [m, 2 * (k - 1)], axes=[0, 1])

# A middle axis, with a batch on both sides of it.
# test: reshape(range(12) ** 2, [2, 3, 2]) => [[[20.0+0.0j, 35.0+0.0j], [-10.0+10.392305j, -16.0+13.856406j]], [[200.0+0.0j, 251.0+0.0j], [-46.0+31.176915j, -52.0+34.641016j]]]
fn middleAxis(a: f64[p, q, r]) = rfft(a, axis=1)

# A slice that starts at an odd element is not aligned for a complex load.
# test: reshape(range(85750) * 7919 % 101, [2, 35, 35, 35]) => 36602419.0
fn offsetSlice(a: f64[p, q, r, s]) = sum(abs(rfftn(a[1], axes=[0, 1, 2])))

# One plan used again, at lengths with large prime factors.
# test: reshape(range(336579) * 7919 % 101, [151, 2229]) => 237548080.0; 23399202000.0
fn planAgain(a: f64[m, n]) = (sum(abs(rfftn(a, axes=[0, 1]))), sum(abs(rfftn(a * a, axes=[0, 1]))))

# The two shifts differ at an odd length.
# test: range(5) => [3.0, 4.0, 0.0, 1.0, 2.0]; [2.0, 3.0, 4.0, 0.0, 1.0]
fn shifted(x: f64[n]) = (fftshift(x), ifftshift(x))
