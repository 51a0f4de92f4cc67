# Folds and scans of one chunk of a sequence, by a function of whole arrays.

fn _foldInOrder(f, z, a) {
  var total = z
  for x in a { total = f(total, x) }
  total
}

fn _joinIf(started, f, total, more) = if started { f(total, more) } else { more }

fn _copies(x, n) = generate([n], _ => x)

# Each turn joins neighbours, as one batch. The chunk is not empty.
fn _reduceByPairs(f, a) {
  var rest = a
  while len(rest) > 1 {
    rest = generate([_clip(len(rest) - (len(rest) >> 1))], i => {
      let left = _peek(rest, 2 * i)
      if 2 * i + 1 < len(rest) { f(left, _peek(rest, 2 * i + 1)) } else { left }
    })
  }
  _peek(rest, 0)
}

# Up a tree of pairs and down again, in place: about two joins for each element.
fn _scanInTree(f, z, a) {
  var (prefixes, gap, rising) = (a, 1i64, true)
  while gap > 0 {
    let first = if rising { 2 * gap - 1 } else { 3 * gap - 1 }
    let (lefts, rights) = (prefixes[first - gap::2 * gap], prefixes[first::2 * gap])
    prefixes[first::2 * gap] = generate([len(rights)], i => f(_peek(lefts, i), _peek(rights, i)))
    if rising && 4 * gap <= len(a) { gap *= 2 } else if rising { rising = false } else { gap >>= 1 }
  }
  generate([len(a)], i => f(z, _peek(prefixes, i)))
}

# For a lambda, whose loops keep their shapes. Each turn doubles the number of elements that a prefix holds.
fn _scanByDoubling(f, z, a) {
  var (prefixes, held) = (a, 1i64)
  while held < len(a) {
    prefixes = generate([len(a)], i => if i >= held { f(_peek(prefixes, i - held), _peek(prefixes, i)) } else { _peek(prefixes, i) })
    held *= 2
  }
  generate([len(a)], i => f(z, _peek(prefixes, i)))
}
