# The named folds and scans, and products of matrices.

# Halves are summed in f32, and integers in 64 bits.
fn _wide(a) = if _is(a, "half") { f32(a) } else if _is(a, "unsigned") { u64(a) } else if _is(a, "exact") { i64(a) } else { a }

# The same for results that are fractions.
fn _inexact(a) = if _is(a, "half") { f32(a) } else if _is(a, "exact") { a / 1 } else { a }

# A result that was computed wide, in the type that the elements of `a` call for.
fn _narrow(a, result) = if _is(a, "half") { typeof(a)(result) } else { result }

fn sum(a, axis = None, keepdims = false) = _narrow(a, fold((+), 0, _wide(a), axis, keepdims))

fn prod(a, axis = None, keepdims = false) = _narrow(a, fold((*), 1, _wide(a), axis, keepdims))

fn _truth(a) = if _is(a, "bool") { a } else { a != 0 }

fn any(a, axis = None, keepdims = false) = _reduce((|), _truth(a), axis, keepdims)

fn all(a, axis = None, keepdims = false) = _reduce((&), _truth(a), axis, keepdims)

fn _ofSome(result, a, axis) = _check(result, size(a, axis) > 0, "an empty array has no least or greatest element")

# With two arrays, element by element; with one, along its axes.
fn _extreme(f, a, b, axis, keepdims) = if _isNone(b) {
  _ofSome(_reduce(f, a, axis, keepdims), a, axis)
} else if _isNone(axis) {
  f(a, b)
} else {
  _error("min and max take either a second array or an axis")
}

fn min(a, b = None, axis = None, keepdims = false) = _extreme(_min, a, b, axis, keepdims)

fn max(a, b = None, axis = None, keepdims = false) = _extreme(_max, a, b, axis, keepdims)

# NaN beats any number, and the earlier of equals wins, so the pairs may meet in any order. Nothing beats `worst`
# but by its place.
fn _placeOfBest(matches, worst, a, axis, keepdims) {
  fn holds(x, y) = matches(x, y) | isnan(x)
  fn better(p, q) = where(holds(p.0, q.0) & ((p.1 < q.1) | !holds(q.0, p.0)), p, q)
  let nothing = (if _is(a, "bool") { worst > 0 } else { typeof(a)(worst) }, 0x7fffffffffffffff)
  _ofSome(_reduce(better, (a, _places(a, axis)), axis, keepdims, nothing).1, a, axis)
}

fn argmin(a, axis = None, keepdims = false) = _placeOfBest((<=), inf, a, axis, keepdims)

fn argmax(a, axis = None, keepdims = false) = _placeOfBest((>=), -inf, a, axis, keepdims)

fn mean(a, axis = None, keepdims = false) = _narrow(a, sum(_inexact(a), axis, keepdims) / size(a, axis))

fn _square(x) = if _is(x, "complex") { _real(x) ** 2 + _imag(x) ** 2 } else { x * x }

# The sum of the squares about the mean. For 32-bit numbers one pass will do: about the first element, which is at
# most sqrt(n) deviations out, f64 has bits to spare for what cancels. Wider ones have their mean taken off first.
fn _spread(x, axis, keepdims) = if _bits(real(x)) > 32 {
  sum(_square(x - mean(x, axis, true)), axis, keepdims)
} else {
  let wide = if _is(x, "complex") { c128 } else { f64 }
  let d = wide(x) - wide(_leaders(x, axis))
  _max(sum(_square(d), axis, keepdims) - _square(sum(d, axis, keepdims)) / _max(size(x, axis), 1), 0)
}

fn _variance(x, axis, keepdims, ddof) = _like(real(x), _spread(x, axis, keepdims) / _max(size(x, axis) - ddof, 0))

fn variance(a, axis = None, keepdims = false, ddof = 0) = _narrow(a, _variance(_inexact(a), axis, keepdims, ddof))

fn std(a, axis = None, keepdims = false, ddof = 0) = _narrow(a, sqrt(_variance(_inexact(a), axis, keepdims, ddof)))

fn norm(a, axis = None, keepdims = false) = _narrow(a, sqrt(sum(_square(_inexact(a)), axis, keepdims)))

fn softmax(a, axis = -1) {
  let x = _inexact(a)
  let e = exp(x - _reduce(_max, x, axis, true))
  _narrow(a, e / sum(e, axis, true))
}

fn cumsum(a, axis = -1) = _narrow(a, _prefixes((+), _wide(a), axis))

fn cumprod(a, axis = -1) = _narrow(a, _prefixes((*), _wide(a), axis))

fn cummin(a, axis = -1) = _prefixes(_min, a, axis)

fn cummax(a, axis = -1) = _prefixes(_max, a, axis)

# ---- Segments

fn _offsets(offsets) = if _is(offsets, "integer") & (_rank(offsets) == 1) {
  i64(offsets)
} else {
  _error("wrong type or shape: offsets must be a vector of integers")
}

fn foldSeg(f, z, a, offsets) {
  let edges = _offsets(offsets)
  generate([len(edges) - 1], k => {
    let (start, stop) = (edges[k], edges[k + 1])
    let ascend = (0 <= start) & (start <= stop) & (stop <= len(a))
    let first = _check(_max(start, 0), ascend, "the offsets of segment {} are out of bounds, or do not ascend", k)
    fold(f, z, a[first:_max(stop, 0)], 0)
  })
}

# One scan of the whole array, in which an element that begins a segment hides all those before it.
fn scanSeg(f, z, a, offsets) {
  let (n, edges) = (len(a), _offsets(offsets))
  let covers = (len(edges) > 0) & (_peek(edges, 0) == 0) & (_peek(edges, len(edges) - 1) == n)
  assert(covers & all(edges[:-1] <= edges[1:]), "the offsets are out of bounds: they must ascend from 0 to the length")
  let begins = scatter(fill([n], false), edges, true, (edges >= 0) & (edges < n))
  let flags = generate([n], i => fill(shape(a)[1:], begins[i]))
  let seeded = zipWith((first, x) => if first { f(z, x) } else { x }, flags, a)
  _prefixes((p, q) => (p.0 | q.0, if q.0 { q.1 } else { f(p.1, q.1) }), (flags, seeded), 0).1
}

# ---- Products

# The products that a @ b adds, and the axis to add them along.
fn _products(a, b) {
  if (_rank(a) == 0) | (_rank(b) == 0) { _error("wrong type or shape: @ takes arrays, not single numbers") }
  let axis = if _rank(b) == 1 { -1 } else { -2 }
  _match(a, -1, b, axis)
  if _rank(b) == 1 {
    (a * b, axis)
  } else if _rank(a) == 1 {
    (_expand(a, -1) * b, axis)
  } else {
    (_expand(a, -1) * _expand(b, -3), axis)
  }
}

fn _matmul(a, b) {
  let like = _like(a, 0) * _like(b, 0)
  let (terms, axis) = if _is(like, "half") { _products(f32(a), f32(b)) } else { _products(a, b) }
  _narrow(like, fold((+), 0, terms, axis))
}

fn dot(a, b, axis = None, keepdims = false) {
  let like = _like(a, 0) * _like(b, 0)
  let (x, y) = if _is(like, "half") | _is(like, "exact") { (typeof(_wide(like))(a), typeof(_wide(like))(b)) } else { (a, b) }
  _narrow(like, if !_isNone(axis) {
    sum(x * y, axis, keepdims)
  } else if (_rank(a) == 0) | (_rank(b) == 0) {
    x * y
  } else if (_rank(a) > 1) & (_rank(b) > 2) {
    _error("wrong shape: dot does not take a batch of matrices on the right; use @")
  } else {
    let (terms, along) = _products(x, y)
    sum(terms, along, keepdims)
  })
}
