# Values that are stored on the way, by a kernel that reads their array for something else. The checksums are
# those of the unfused plan on the CPU.

fn noise(h, w) = materialize(generate([h, w], (i, j) => i32((i * 7919 + j * 104729 + i * j % 613) % 251)))
fn digest(a) = sum(i64(flatten(materialize(a))) * (range(size(a)) % 1009 + 1))

fn centred(x, axis) {
  let top = max(x, axis=axis, keepdims=true)
  let spread = i32(sum((x - top) * x, axis=axis, keepdims=true) % 97) + 1
  (digest((x - top) // spread), digest(top + 1), digest(spread))
}

# test: 300; 1000 => -1122401122; 11325814; 2132137
# test: 9000; 37 => -1129564129; 1097103178; 220708368
# test: 70001; 5 => -861745515; 7412976997; 1726450943
# test: 9; 40000 => -4174859002; 11295; 971
# test: 3; 4 => -425; 1245; 135
fn rowValues(h: i64, w: i64) = centred(noise(h, w), 1)

# test: 1000; 300 => -967463355; 11282555; 2133946
# test: 9000; 37 => -798925817; 176453; 40973
# test: 5; 70000 => -859727314; 7372750045; 1719080627
fn columnValues(h: i64, w: i64) = centred(noise(h, w), 0)

# test: 3; 0 => [0, 0, 0]; 0
fn emptyRows(h: i64, w: i64) {
  let total = sum(noise(h, w), axis=1)
  (total, digest(noise(h, w) - total[:, None]))
}

# The fold of the picked elements is no later than the matrix, until that has to come first.
# test: 300; 1000 => -38894901; -58879710981009
# test: 9; 40000 => -46786702; -2833926335959356
fn readElsewhere(h: i64, w: i64) {
  let x = noise(h, w)
  let shifted = x - i32(sum(x ^ max(x, axis=1, keepdims=true), axis=1, keepdims=true))
  (sum(shifted[range(h), range(h) * 7 % w]), digest(shifted * 3))
}

# test: 300; 1000 => 56945724726; -56684992281; 18941510686; 945135939256
# test: 9000; 37 => 63228844212; -59281798938; 21028446596; 3484932389387
# test: 280; 9001 => 478593195073; -477093009480; 159175202609; 7404427566517
fn foldedElements(h: i64, w: i64) {
  let (s, t) = (noise(h, w) * 3 + 1, noise(h, w) ^ 5)
  (digest(s), digest(s - max(s, axis=1, keepdims=true)), digest(t), digest(sum(t * t, axis=1)))
}

# test: 300; 1001 => 24072316076; 85; 36872980087; -3; 18990169023
fn totalToo(h: i64, w: i64) {
  let (r, flat) = (materialize(noise(h, w) * 2 - 7), materialize(flatten(noise(h, w))) ^ 9)
  (sum(r * r), argmax(r), digest(r), min(flat - 3), digest(flat))
}

# test: 2200; 260 => 103209940; 7818977580; 30332582485
fn margins(h: i64, w: i64) {
  let x = noise(h, w)
  let kept = where(x > 99, x, 0)
  (digest(max(x * 3 % 101, axis=1)), digest(fold((+), 0, kept, axis=0)), digest(kept))
}

# A row's value is the state of a loop, which the same kernel reads.
# test: 280; 100 => 204920066; 4315169
fn inLoop(h: i64, w: i64) {
  var (x, top) = (noise(h, w), fill([h], 1i32))
  for t in range(3) {
    top = max((x + top[:, None]) % 113, axis=1) - top
    x = x * 5 % 251 - top[:, None]
  }
  (digest(x), digest(top))
}

# test: 300; 1000 => 18048749289; 18048749289; 5563683; 18019316331
fn reshaped(h: i64, w: i64) {
  let groups = reshape(noise(h, w), [h, -1, 50])
  let y = groups - min(groups, axis=2, keepdims=true)
  (digest(reshape(y, [h, w])), digest(reshape(y, [w, -1])), digest(flatten(y)[:h]), digest(reshape(transpose(y), [h, w])))
}

# test: 1; 140001; 37 => 17289352266; 5876177454457
# test: 40; 3636; 37 => 18059876474; 141202218576
# test: 1; 9000; 5000 => 510882300; 3129868044085290
fn sliding(h: i64, w: i64, k: i64) {
  let frames = windows(noise(h, w), k, 1)
  (digest(max(frames ^ 85, axis=2)), digest(windows(materialize(noise(h, w)[0]), k, 1) @ i32(range(k))))
}
