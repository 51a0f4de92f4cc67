# Solves a x = b by LU factorisation with partial pivoting. Gives x and the logarithm of |det a|.

# L below the diagonal and U above, and the order that the rows were taken in.
fn factor(a: f64[n, n]) {
  var (lu, order) = (a, range(n))
  for k in range(n) {
    let pivot = k + argmax(abs(lu[k:, k]))
    assert(lu[pivot, k] != 0, "the matrix is singular")
    lu[[k, pivot]] = lu[[pivot, k]]
    (order[k], order[pivot]) = (order[pivot], order[k])
    lu[k + 1:, k] /= lu[k, k]
    lu[k + 1:, k + 1:] -= lu[k + 1:, k, None] * lu[k, k + 1:]
  }
  (lu, order)
}

# test: [[0, 2], [4, 1]]; [6, 7] => [1, 3]; log(8)
# test: [[1, 2], [2, 4]]; [1, 1] => error: singular
fn main(a: f64[n, n] = normal(1, [6, 6], dtype=f64), b: f64[n] = fill([6], 1.0)) {
  let (lu, order) = factor(a)
  var x = b[order]
  for k in range(n) { x[k + 1:] -= lu[k + 1:, k] * x[k] }
  for k in range(n - 1, -1, -1) {
    x[k] /= lu[k, k]
    x[:k] -= lu[:k, k] * x[k]
  }
  (x, sum(generate([n], k => log(abs(lu[k, k])))))
}
