# Folds of segments, with lengths that reach a team, a warp and the list of pieces. Each case counts the results
# that differ from those of a scan.

fn noise(n) = materialize(range(n) * 7919 % 101 - 50)
fn wrong(a, b) = sum(materialize(a) != b)

# Mostly `usual` or fewer, some of hundreds, and two that take a large part of the array.
fn offsets(n, k, usual) = materialize(min(cumsum(generate([k], i => {
  if i == 3 || i == k - 9 { n // 5 } else if i % 97 == 5 { i % 700 } else { i * 31 % (usual + 1) }
})), n))

fn sums(x, first, end) = {
  let prefixes = materialize(concat((0 * x[:1], cumsum(x, axis=0))))
  prefixes[end] - prefixes[first]
}

# test: 3000; 500; 3 => 0
# test: 40000; 7001; 3 => 0
# test: 40000; 1500; 20 => 0
# test: 60000; 40; 900 => 0
# test: 60000; 1; 0 => 0
fn uneven(n: i64, k: i64, usual: i64) {
  let (x, o) = (noise(n), offsets(n, k, usual))
  wrong(foldSeg((+), 0, x, o), sums(x, o[:-1], o[1:]))
}

# test: 30000; 1200 => 0
fn inOrder(n: i64, k: i64) {
  let affine = (p, q) => (p.0 * q.0, p.1 * q.0 + q.1)
  let (maps, o) = ((noise(n) | 1, noise(n)), offsets(n, k, 20))
  let last = concat(([0], scanSeg(affine, (1, 0), maps, concat(([0], o, [n]))).1))[o[1:]]
  wrong(foldSeg(affine, (1, 0), maps, o).1, where(o[:-1] < o[1:], last, 0))
}

# test: 4000; 120; 20 => 0
fn ofRows(n: i64, k: i64, width: i64) {
  let (x, o) = (materialize(reshape(noise(n * width), [n, width])), offsets(n, k, 20))
  wrong(foldSeg((+), 0, x, o), sums(x, o[:-1], o[1:]))
}

# More pieces than the list holds.
# test: 9000; 800 => 0
fn overlapping(n: i64, k: i64) {
  let (x, first) = (noise(n), materialize(range(k) * 7))
  let end = materialize(first + where(range(k) % 9 == 0, 5, 800))
  wrong(generate([k], i => sum(x[first[i]:end[i]])), sums(x, first, end))
}

# Some leave gaps, whose elements would fail.
# test: 20000; 1000 => 0
fn withGaps(n: i64, k: i64) {
  let o = offsets(n, k, 20)
  let (first, end) = (o[:-1], materialize(max(o[:-1], o[1:] - i64(range(k - 1) % 150 == 7))))
  let at = materialize(scatter(range(n), end, fill([k - 1], n), where=end < o[1:]))
  let x = noise(n)
  wrong(generate([k - 1], i => sum(x[at][first[i]:end[i]])), sums(x, first, end))
}

# One fold reads another.
# test: 20000; 900 => 0
fn centred(n: i64, k: i64) {
  let (x, o) = (noise(n), offsets(n, k, 9))
  let twice = generate([k - 1], i => { let part = x[o[i]:o[i + 1]]; sum(part - sum(part)) })
  wrong(twice, sums(x, o[:-1], o[1:]) * (1 - (o[1:] - o[:-1])))
}

# Every turn of a cooperative loop makes a list of its own.
# test: 12000; 600; 3 => 0
fn everyTurn(n: i64, k: i64, steps: i64) {
  let (from, o) = (materialize(range(n) * 7919 % (k - 1)), offsets(n, k, 9))
  var (u, v) = (range(k - 1), range(k - 1))
  for t in range(steps) { u = foldSeg((+), t, u[from], o) }
  for t in range(steps) { v = t + sums(v[from], o[:-1], o[1:]) }
  wrong(u, v)
}
