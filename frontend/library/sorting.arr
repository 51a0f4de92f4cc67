# Sorting and searching.

fn sort(a, descending = false) = _sortedKeys(a, descending)

fn argsort(a, descending = false) = _sortedPositions(a, descending)

fn sortBy(keys, values, descending = false) = _inOrder(values, argsort(keys, descending))

# The first of 0 .. n for which `holds` is false, given that it stays so.
fn _firstNot(n, holds) {
  let bits = i64(64 - clz(i64(n)))
  var (low, step) = (0i64, 1i64 << max(bits - 1, 0))
  for t in range(bits) {
    if (low + step <= n) & holds(low + step - 1) { low += step }
    step = step >> 1
  }
  low
}

fn searchsorted(a, v) {
  let n = len(_vector(a, "wrong type or shape: searchsorted looks in a vector"))
  map(x => _firstNot(n, k => (_peek(a, k) < x) | isnan(x) & !isnan(_peek(a, k))), v)
}

fn unique(a) {
  let s = sort(_vector(a, "wrong type or shape: unique takes a vector"))
  s[generate([len(s)], i => (i == 0) | (s[i] != _peek(s, i - 1)) & !isnan(_peek(s, i - 1)))]
}
