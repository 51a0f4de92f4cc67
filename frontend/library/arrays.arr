# Making arrays, and moving their elements.

let _tooMany = "the shape has too many elements: the limit is 2 ** 62"

fn _as(dtype, x) = if _isNone(dtype) { x } else { dtype(x) }

fn _scalar(x, message) = if _rank(x) == 0 { x } else { _error(message) }

fn _vector(a, message) = if _rank(a) == 1 { a } else { _error(message) }

# What to divide two ends by, so that their difference does not overflow.
fn _scale(first, last) = where(abs(last - first) < inf, 1f64, 2f64)

fn range(a, b = None, step = 1, dtype = None) {
  let (start, stop) = if _isNone(b) { (0, a) } else { (a, b) }
  let mixed = _scalar([start, stop, step][0], "wrong type or shape: range takes single numbers")
  assert(step != 0, "the step of a range cannot be zero")
  _as(dtype, if _is(mixed, "exact") {
    _range(start, stop, step)
  } else {
    let (first, last, by) = (f64(start), f64(stop), f64(step))
    let scale = _scale(first, last)
    let least = f64(where(by > 0, first < last, first > last))
    let steps = max(ceil((last / scale - first / scale) / by * scale), least)
    let count = _clip(i64(_check(steps, (steps <= 2.0 ** 62) | (step == 0), _tooMany)))
    generate([count], i => _like(mixed, where(i == 0, first, scale * (first / scale + i * (by / scale)))))
  })
}

# Both ends are exact.
fn linspace(a, b, n, dtype = None) {
  let (first, last) = if _is(a + b, "complex") { (c128(a), c128(b)) } else { (f64(a), f64(b)) }
  let scale = _scale(first, last)
  let step = (last / scale - first / scale) / _max(n - 1, 1)
  let points = generate([n], i => where((i == n - 1) & (i > 0), last, scale * (first / scale + i * step)))
  if _isNone(dtype) { _like(a / 1 + b / 1, points) } else { dtype(points) }
}

fn eye(n, dtype = None) = _as(dtype, generate([n, n], (i, j) => where(i == j, 1.0, 0.0)))

fn backpermute(shape, f, a) = a[generate(shape, f)]

fn filter(p, a) {
  let keep = map(p, _vector(a, "wrong type or shape: filter takes a vector"))
  if _is(keep, "bool") & (_rank(keep) == 1) { a[keep] } else { _error("wrong type: the function of filter must give one bool") }
}

fn nonzero(mask) = range(len(_vector(mask, "wrong type or shape: nonzero takes a vector")))[mask != 0]

fn repeat(a, counts) {
  let n = len(a)
  if !_is(counts, "exact") { _error("wrong type: the counts of repeat must be integers") }
  let asked = i64(_check(counts, counts >= 0, "a count of repeat is negative, so the result has no shape"))
  let times = _max(if _is(counts, "unsigned") { _check(asked, asked >= 0, _tooMany) } else { asked }, 0)
  if _rank(counts) == 0 {
    generate([size(fill([n, times], 0))], i => _peek(a, i // _max(times, 1)))
  } else {
    _match(a, 0, _vector(counts, "wrong type or shape: the counts of repeat must be a vector"), 0)
    let ends = cumsum(_check(times, times <= 2 ** 62 // _max(n, 1), _tooMany))
    generate([_clip(_peek(ends, n - 1))], i => _peek(a, _firstNot(n, k => _peek(ends, k) <= i)))
  }
}

fn histogram(idx, bins) = permute((+), fill([bins], 0i64), idx, 1)

fn fft(a, axis = -1) = fftn(a, [axis])

fn ifft(a, axis = -1) = ifftn(a, [axis])

fn rfft(a, axis = -1) = rfftn(a, [axis])

fn irfft(a, n, axis = -1) = irfftn(a, [n], [axis])

fn _shifted(a, axes, by) = _eachAxis(a, axes, (x, axis) => roll(x, by(size(x, axis)), axis))

fn fftshift(a, axes = None) = _shifted(a, axes, n => n // 2)

fn ifftshift(a, axes = None) = _shifted(a, axes, n => -(n // 2))
