# Sorting and searching. The sort itself knows only unsigned keys.

fn _unsigned(a) = if _bits(a) == 8 { u8 } else if _bits(a) == 16 { u16 } else if _bits(a) == 32 { u32 } else { u64 }

fn _topBit(a) = _unsigned(a)(1) << (_bits(a) - 1)

fn _directed(keys, descending) = if _flag(descending, "descending") { ~keys } else { keys }

# Keys in the order of the elements. Adding 0 makes -0.0 equal to 0.0, and NaN is last in either direction.
fn _keys(a, descending) = if _is(a, "complex") {
  _error("wrong type: complex numbers have no order")
} else if _is(a, "float") {
  let bits = bitcast(a + 0, _unsigned(a))
  let keys = where(bits >= _topBit(a), ~bits, bits | _topBit(a))
  where(isnan(a), ~_unsigned(a)(0), _directed(keys, descending))
} else if _is(a, "signed") {
  _directed(_unsigned(a)(a) ^ _topBit(a), descending)
} else {
  _directed(_unsigned(a)(a), descending)
}

fn argsort(a, descending = false) = _sortedPositions(_keys(a, descending))

fn sortBy(keys, values, descending = false) = _inOrder(values, argsort(keys, descending))

# An integer comes back from its key. A float's key has lost the sign of 0.
fn sort(a, descending = false) = if _is(a, "exact") {
  let keys = _directed(_sortedKeys(_keys(a, descending)), descending)
  typeof(a)(if _is(a, "signed") { keys ^ _topBit(a) } else { keys })
} else {
  sortBy(a, a, descending)
}

# The first of 0 .. n for which `holds` is false, given that it stays so.
fn _firstNot(n, holds) {
  var (low, high) = (0i64, n)
  while low < high {
    let middle = low + ((high - low) >> 1)
    if holds(middle) { low = middle + 1 } else { high = middle }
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
