# Rows that are short, long or run across memory, at sizes that a GPU lays out in ways of their own.

# A checksum that depends on the place of every element.
fn digest(a) = sum(i64(flatten(materialize(a))) * (range(size(a)) % 1009 + 1))

# Two folds whose results go back to their elements, as in softmax.
fn spread(a, axis) {
  let below = a - max(a, axis=axis, keepdims=true)
  digest(below * 7 - fold((+), 0, below, axis=axis, keepdims=true))
}

# The latest element over 45: it does not commute.
fn latest(a, axis) = digest(scan((p, q) => if q > 45 { q } else { p }, 0, a, axis=axis))

# Through shared memory, by a thread or a team; and in several blocks.
# test: reshape(range(66009) * 7919 % 101 - 50, [22003, 3]) => -4260110696
# test: reshape(range(66069) * 7919 % 101 - 50, [2447, 27]) => 32110826986
# test: reshape(range(32780) * 7919 % 101 - 50, [2, 16390]) => 13456423539385
fn spreadAlong(a: i32[m, n]) = spread(a, 1)

# A thread for each column, a team, and several blocks.
# test: reshape(range(66003) * 7919 % 101 - 50, [1, 3, 22001]) => -2258902490
# test: reshape(range(10611) * 7919 % 101 - 50, [3, 27, 131]) => 5080968241
# test: reshape(range(20900) * 7919 % 101 - 50, [1, 1100, 19]) => 571127999595
fn spreadDown(a: i32[b, m, n]) = spread(a, 1)

# A held fold that is also a result.
# test: reshape(range(12600) * 7919 % 101 - 50, [600, 21]) => 11550; -311551944
fn heldAndKept(a: i32[m, n]) {
  let top = max(a, axis=0)
  (digest(top), digest(a - top))
}

# Short rows through shared memory, and long ones with no vectors.
# test: reshape(range(66761) * 7919 % 101 - 50, [661, 101]) => 1210131986
# test: reshape(range(18002) * 7919 % 101 - 50, [2, 9001]) => 438893273
fn scansAlong(a: i32[m, n]) = latest(a, 1)

# A thread for each column; then tiles, enough for two levels of their tree.
# test: reshape(range(110700) * 7919 % 101 - 50, [1, 27, 4100]) => 1497455565
# test: reshape(range(76500) * 7919 % 101 - 50, [1, 4500, 17]) => 1884582887
# test: reshape(range(54000) * 7919 % 101 - 50, [2, 9000, 3]) => 1293990993
fn scansDown(a: i32[b, m, n]) = latest(a, 1)

# Tiles that slide back at both edges, and read one array both ways.
# test: reshape(range(67081) * 7919 % 101 - 50, [1, 259, 259]) => -1158802
fn bothWays(a: i32[b, n, n]) = digest(transpose(a, [0, 2, 1]) * 3 + a)

# A thin side.
# test: reshape(range(66003) * 7919 % 101 - 50, [22001, 3]) => 205887
# test: reshape(range(19019) * 7919 % 101 - 50, [19, 1001]) => -320320
fn thin(a: i32[m, n]) = digest(transpose(a))

# A filter of pairs whose last tile holds only what the strips leave.
# test: range(20481) * 7919 % 101 - 50 => 6691; -111768; 33942345549
fn keepsPairs(x: i8[n]) {
  let (values, places) = filter(p => p.0 % 3 == 0, (x, range(n)))
  (len(values), digest(values), digest(places))
}

# More bins than one block holds: a range of them for each block, and too many for that.
# test: range(200003); range(30011) => 116903147
# test: range(200003); range(150001) => 111834375
fn manyBins(x: i64[n], y: i64[bins]) {
  let keys = materialize(where(x % 3 == 0, bins - 1, x * 7919 % bins))
  digest(histogram(keys, bins))
}

# The writes run along several axes.
# test: reshape(range(24255) * 7919 % 101 - 50, [7, 9, 11, 35]) => 65623; -130706
fn permuted(a: i32[p, q, m, n]) = (digest(transpose(a)), digest(transpose(a, [0, 3, 1, 2])))

# Held folds that are not spread by the kernel that would hold them.
# test: reshape(range(11100) * 7919 % 101 - 50, [300, 37]) => 706703122; 5438447868
fn spreadInFolds(a: i32[m, n]) = (
  digest(sum((a - max(a, axis=0)) ** 2, axis=0)),
  digest(sum((a - max(a, axis=1, keepdims=true)) ** 2, axis=1)),
)
