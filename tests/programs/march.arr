# Stencils that are large enough to march on a small GPU, where a tile has about 120 columns, or 480 of bytes.
# The checksums are those of the unfused plan on the CPU.

# An assignment puts the array in memory, so that nothing fuses across it.
fn stored(a) {
  var u = a
  u[0] = u[1]
  u
}

fn noise(h, w) = stored(generate([h, w], (i, j) => i32((i * 7919 + j * 104729 + i * j % 613) % 251)))

# A checksum that depends on the place of every element.
fn digest(a) = sum(i64(flatten(stored(a))) * (range(size(a)) % 1009 + 1))

# Time steps: none, one, either side of a whole turn, and some of each loop. Widths with and without vectors.
# test: 140; 388; -3 => 3578636494962688
# test: 140; 388; 1 => 3566752871537768
# test: 140; 388; 9 => 3508409030074608
# test: 140; 388; 10 => 3502911879952466
# test: 140; 388; 24 => 3442912143339728
# test: 131; 301; 14 => 2515367786956444
# test: 32; 1000; 11 => 1951524097824650
# test: 500; 64; 11 => 2014538977791629
fn heat(h: i64, w: i64, steps: i64) {
  var u = f32(noise(h, w))
  for t in range(steps) {
    u = stencil(s => s[0, 0] + 0.2 * (s[-1, 0] + s[1, 0] + s[0, -1] + s[0, 1] - 4 * s[0, 0]), u, constant(0))
  }
  digest(u * 1048576)
}

# Bytes, four to a register where the width allows.
# test: 70; 1104; 10 => 7621939
# test: 70; 303; 8 => 2293833
fn life(h: i64, w: i64, steps: i64) {
  var cells = u8(noise(h, w) % 3 % 2)
  for t in range(steps) {
    cells = stencil(s => {
      let around = s[-1, -1] + s[-1, 0] + s[-1, 1] + s[0, -1] + s[0, 1] + s[1, -1] + s[1, 0] + s[1, 1]
      u8(around == 3 || (around == 2 && s[0, 0] == 1))
    }, cells, constant(0))
  }
  digest(cells)
}

# Every operation that bytes have a packed form of.
# test: 70; 1040; 77 => 4663042478
fn bytes(h: i64, w: i64, k: u8) {
  let (a, mask) = (stored(u8(noise(h, w))), stored(noise(h, w) % 3 == 0))
  let b = stencil(s => where(s[0, -5] < s[1, 0], s[0, 1] - s[-1, 2], ~s[0, 0] ^ k), a, (clamp, wrap))
  let c = stencil(s => min(s[0, 1], s[1, 1]) + max(s[0, -1], s[-1, 0] & 63), b, (mirror, wrap))
  let near = stencil(s => s[0, 3] != s[-1, 0] || !s[0, -1], mask, wrap)
  digest(c + u8(near && (c & 15) <= (a & 31)) + where(bool(c & 3) == (b >= k), a, b))
}

# A chain that forks and joins.
# test: 90; 400 => -4440980442662
# test: 91; 367 => -12513844190076
fn corners(h: i64, w: i64) {
  let image = noise(h, w)
  let box = a => stencil(s => s[-1, -1] + s[-1, 1] + s[0, 0] + s[1, -1] + s[1, 0] + s[1, 1], a, constant(0))
  let gx = stencil(s => s[-1, 1] + 2 * s[0, 1] - s[1, -1] - 2 * s[0, -1], image, constant(0))
  let gy = stencil(s => s[1, -1] + 2 * s[1, 0] - s[-1, 1] - 2 * s[-1, 0], image, constant(0))
  digest(box(gx * gx) * box(gy * gy) - box(gx * gy))
}

fn skew(a, boundary) = stencil(s => 3 * s[-2, 1] + s[0, -1] - 5 * s[1, 2] + 7 * s[0, 0], a, boundary)

# Each stage has its own boundary.
# test: 80; 380 => 2354691249000
# test: 83; 361 => 2384971606209
# test: 300; 65 => 1626855491581
fn boundaries(h: i64, w: i64) = digest(skew(skew(skew(skew(noise(h, w), clamp), constant(9)), mirror), (constant(0), clamp)))

# A stage that wraps reads the far side of those that do not.
# test: 80; 380 => 2383214220449
# test: 83; 361 => 2525970678798
fn wrapping(h: i64, w: i64) = digest(skew(skew(skew(skew(noise(h, w), constant(0)), mirror), wrap), (wrap, constant(4))))

# Two fields, coefficients of each shape, and the number of the step.
# test: 75; 372; 7 => -60548324317729
fn wave(h: i64, w: i64, steps: i64) {
  let start = i64(noise(h, w))
  let (speed, push) = (stored(start % 3), start[5])
  var (u, before) = (start, start // 2)
  for t in range(steps) {
    let bend = stencil(s => s[-1, 0] + s[1, 0] + s[0, -1] + s[0, 1] - 4 * s[0, 0], u, mirror)
    (u, before) = (2 * u - before + speed * bend + push * t + range(h)[:, None], u)
  }
  digest(u - 3 * before)
}

# A known number of steps, in a loop that is itself repeated.
# test: 70; 300 => -85350173627826
fn counted(h: i64, w: i64) {
  var u = noise(h, w)
  for round in range(2) {
    for t in range(13) { u = roll(u, 1, axis=0) - roll(u, -1, axis=1) + 3 * u }
    u = reverse(u, axis=0)
  }
  digest(u)
}

fn cross(u) = u[:-2, 1:-1] + 2 * u[2:, 1:-1] + 3 * u[1:-1, :-2] - u[1:-1, 2:]

# Slices, whose extents change from stage to stage.
# test: 90; 388 => 257809499529
# test: 93; 390 => 269493272121
fn sliced(h: i64, w: i64) = digest(cross(pad(cross(cross(noise(h, w))), 1, clamp)))

# Positions that are spelled out.
# test: 90; 388 => -2406777221
fn spelled(h: i64, w: i64) {
  let step = u => generate([h, w], (i, j) =>
    u[(i + 1) % h, j] - 3 * u[(i + h - 1) % h, max(j - 1, 0)] + u[i, min(j + 2, w - 1)])
  digest(step(step(step(noise(h, w)))))
}

# Assignment to a slice, in place and between two arrays.
# test: 90; 388; 14 => -63877995921865
# test: 93; 301; 5 => -75270188369237
fn assigned(h: i64, w: i64, steps: i64) {
  var (u, v, spare) = (noise(h, w), noise(h, w) * 3, noise(h, w) + 1)
  let weight = noise(h, w)[7, 2:]
  for t in range(steps) { u[1:-1, 1:-1] = cross(u) * weight + i32(t) }
  for t in range(steps) {
    spare[2:, :-2] += cross(v) // (weight + 1)
    (v, spare) = (spare, v)
  }
  digest(u + 3 * v + 5 * spare)
}

# Folds over a window: whole, axis by axis, and with weights.
# test: 90; 388 => 62416651338520
# test: 93; 301 => 49945796089031
fn windows(h: i64, w: i64) {
  let weights = noise(5, 3)
  let a = stencil(s => sum(s[-2:3, -1:2] * weights), noise(h, w), mirror)
  let b = stencil(s => max(sum(s[0:3, -1:2], axis=0)), a, (wrap, constant(7)))
  digest(stencil(s => sum(s[-1:2, 0] * [1, 2, 3]) - min(s[0, -3:4:2]), b, clamp))
}

# One axis.
# test: 20000; 14 => 1636617507690422
# test: 20003; 14 => 1636613575985008
fn rod(n: i64, steps: i64) {
  var u = noise(3, n)[2]
  for t in range(steps) { u = stencil(s => s[-1] + 2 * s[0] - 3 * s[1], u, clamp) }
  digest(u)
}

# A batch of images.
# test: 70; 260 => 124297798587
fn batch(h: i64, w: i64) {
  let images = stored(reshape(noise(3 * h, w), [3, h, w]))
  digest(generate([3], k => skew(skew(images[k], wrap), clamp)))
}

# A chain too long for one march, with a transpose, a gather and checks in it.
# test: 90; 260; 251 => 5491304909186
# test: 90; 260; 250 => error: bounds
fn long(h: i64, w: i64, n: i64) {
  let four = u => skew(skew(skew(skew(u, clamp), constant(0)), clamp), constant(0))
  let b = four(four(four(noise(2, n)[1][transpose(noise(w, h))])))
  digest(four(1000 // (b % 7 + 1)))
}

# On a large GPU too, a chain is one kernel whatever its boundaries and its spelling.
# test: fill([800, 704], 1) => fill([798, 702], 6480)
# kernels: 1
fn fuses(a: i32[h, w]) {
  let spelled = u => generate([h, w], (i, j) => u[min(i + 1, h - 1), j] + 2 * u[i, max(j - 1, 0)])
  cross(spelled(skew(skew(skew(a, clamp), mirror), clamp) * 2))
}
