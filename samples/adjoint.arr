# A complex product with the conjugate transpose of a matrix. That is one call to cuBLAS or OpenBLAS, with no copy.

# test: [[1+2j, 3-1j], [1j, 2+2j]]; [[2+1j, 1], [1-3j, 4+1j]] => [[1.0-4.0j, 2.0-6.0j], [1.0-3.0j, 13.0-5.0j]]
fn adjointTimes(a: c64[k, m], b: c64[k, n]) = conj(transpose(a)) @ b

# The columns of a Fourier matrix are orthogonal, so this gives n on the diagonal and 0 elsewhere.
# test: 64 => 64.0; 0.0
fn main(n: i64 = 256) {
  let fourier = fft(eye(n, dtype=f32))
  let gram = round(abs(adjointTimes(fourier, fourier)))
  (min(generate([n], i => gram[i, i])), max(where(eye(n) == 1, 0, gram)))
}
