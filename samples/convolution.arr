# Convolution by FFT, checked against the sum that defines it.

# test: [1, 2, 3]; [0, 1, 0.5] => [0.0, 1.0, 2.5, 4.0, 1.5]
fn convolve(x: f64[n], h: f64[m]) {
  let length = n + m - 1
  let spectrum = a => rfft(concat((a, fill([length - len(a)], 0.0))))
  irfft(spectrum(x) * spectrum(h), length)
}

fn directly(x: f64[n], h: f64[m]) = windows(pad(x, m - 1, constant(0)), m, 1) @ reverse(h)

# Gives the length of the result, and whether the two ways agree.
# test: 1000; 37 => 1036; true
fn main(n: i64 = 100000, taps: i64 = 501) {
  let (x, h) = (normal(1, [n], dtype=f64), normal(2, [taps], dtype=f64))
  let y = convolve(x, h)
  (len(y), max(abs(y - directly(x, h))) < 1e-9)
}
