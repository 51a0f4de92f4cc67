# Stencils that are large enough to march on a small GPU, where a tile has about 120 columns, or 480 of bytes.
# The checksums are NumPy's for heat, and else those of the unfused plan on the CPU.

fn noise(h, w) = materialize(generate([h, w], (i, j) => i32((i * 7919 + j * 104729 + i * j % 613) % 251)))

# A checksum that depends on the place of every element.
fn digest(a) = sum(i64(flatten(materialize(a))) * (range(size(a)) % 1009 + 1))

# Time steps: none, one, either side of whole turns, and some of each loop. Widths with and without vectors.
# The factors are powers of two, so it does not matter whether a multiply fuses with an add.
# test: 140; 388; -3 => 3578722059812864
# test: 140; 388; 1 => 3570095401467904
# test: 140; 388; 9 => 3526595975034472
# test: 140; 388; 10 => 3522464063028444
# test: 140; 388; 24 => 3476390466922191
# test: 131; 301; 14 => 2535383126290656
# test: 32; 1000; 11 => 1980264161405520
# test: 500; 64; 11 => 2038551064713992
# test: 768; 708; 11 => 35774816334205662
fn heat(h: i64, w: i64, steps: i64) {
  var u = f32(noise(h, w))
  for t in range(steps) {
    u = stencil(s => s[0, 0] + 0.125 * (s[-1, 0] + s[1, 0] + s[0, -1] + s[0, 1] - 4 * s[0, 0]), u, constant(0))
  }
  digest(u * 1048576)
}

# Bytes, four to a register where the width allows.
# test: 70; 1104; 10 => 7660899
# test: 70; 303; 8 => 2344640
# test: 600; 912; 6 => 58417969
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
# test: 70; 1040; 77 => 4669974766
fn bytes(h: i64, w: i64, k: u8) {
  let (a, mask) = (materialize(u8(noise(h, w))), materialize(noise(h, w) % 3 == 0))
  let b = stencil(s => where(s[0, -5] < s[1, 0], s[0, 1] - s[-1, 2], ~s[0, 0] ^ k), a, (clamp, wrap))
  let c = stencil(s => min(s[0, 1], s[1, 1]) + max(s[0, -1], s[-1, 0] & 63), b, (mirror, wrap))
  let near = stencil(s => s[0, 3] != s[-1, 0] || !s[0, -1], mask, wrap)
  digest(c + u8(near && (c & 15) <= (a & 31)) + where(bool(c & 3) == (b >= k), a, b))
}

# A chain that forks and joins.
# test: 90; 400 => -9150145261696
# test: 91; 367 => -37153552133370
fn corners(h: i64, w: i64) {
  let image = noise(h, w)
  let box = a => stencil(s => s[-1, -1] + s[-1, 1] + s[0, 0] + s[1, -1] + s[1, 0] + s[1, 1], a, constant(0))
  let gx = stencil(s => s[-1, 1] + 2 * s[0, 1] - s[1, -1] - 2 * s[0, -1], image, constant(0))
  let gy = stencil(s => s[1, -1] + 2 * s[1, 0] - s[-1, 1] - 2 * s[-1, 0], image, constant(0))
  digest(box(gx * gx) * box(gy * gy) - box(gx * gy))
}

fn skew(a, boundary) = stencil(s => 3 * s[-2, 1] + s[0, -1] - 5 * s[1, 2] + 7 * s[0, 0], a, boundary)

# Each stage has its own boundary.
# test: 80; 380 => 2372575930897
# test: 83; 361 => 2409108663892
# test: 300; 65 => 1629938601971
fn boundaries(h: i64, w: i64) = digest(skew(skew(skew(skew(noise(h, w), clamp), constant(9)), mirror), (constant(0), clamp)))

# A stage that wraps reads the far side of those that do not.
# test: 80; 380 => 2375842891397
# test: 83; 361 => 2523475808623
fn wrapping(h: i64, w: i64) = digest(skew(skew(skew(skew(noise(h, w), constant(0)), mirror), wrap), (wrap, constant(4))))

# Two fields, coefficients of each shape, and the number of the step.
# test: 75; 372; 7 => -65916754584928
fn wave(h: i64, w: i64, steps: i64) {
  let start = i64(noise(h, w))
  let (speed, push) = (materialize(start % 3), start[5])
  var (u, before) = (start, start // 2)
  for t in range(steps) {
    let bend = stencil(s => s[-1, 0] + s[1, 0] + s[0, -1] + s[0, 1] - 4 * s[0, 0], u, mirror)
    (u, before) = (2 * u - before + speed * bend + push * t + range(h)[:, None], u)
  }
  digest(u - 3 * before)
}

# A known number of steps, in a loop that is itself repeated.
# test: 70; 300 => -118773429349655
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
# test: 90; 388 => 257807576929
# test: 93; 390 => 269500823897
fn sliced(h: i64, w: i64) = digest(cross(pad(cross(cross(noise(h, w))), 1, clamp)))

# Only a corner of a large chain is wanted, or nothing of it.
# test: 3; 2 => 30483
# test: 0; 40 => 0
# test: 40; 0 => 0
fn corner(rows: i64, columns: i64) = digest(skew(skew(noise(90, 388), mirror), constant(0))[:rows, :columns])

# Positions that are spelled out.
# test: 90; 388 => -2413067039
fn spelled(h: i64, w: i64) {
  let step = u => generate([h, w], (i, j) =>
    u[(i + 1) % h, j] - 3 * u[(i + h - 1) % h, max(j - 1, 0)] + u[i, min(j + 2, w - 1)])
  digest(step(step(step(noise(h, w)))))
}

# Assignment to a slice, in place and between two arrays.
# test: 90; 388; 14 => -165419716592144
# test: 93; 301; 5 => -40734486041474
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
# test: 90; 388 => 56298525195802
# test: 93; 301 => 45029072029787
fn windows(h: i64, w: i64) {
  let weights = noise(5, 3)
  let a = stencil(s => sum(s[-2:3, -1:2] * weights), noise(h, w), mirror)
  let b = stencil(s => max(sum(s[0:3, -1:2], axis=0)), a, (wrap, constant(7)))
  digest(stencil(s => sum(s[-1:2, 0] * [1, 2, 3]) - min(s[0, -3:4:2]), b, clamp))
}

# One axis.
# test: 20000; 14 => 1636617659804374
# test: 20003; 14 => 1636613728098960
fn rod(n: i64, steps: i64) {
  var u = noise(3, n)[2]
  for t in range(steps) { u = stencil(s => s[-1] + 2 * s[0] - 3 * s[1], u, clamp) }
  digest(u)
}

# A batch of images.
# test: 70; 260 => 124133767954
fn batch(h: i64, w: i64) {
  let images = materialize(reshape(noise(3 * h, w), [3, h, w]))
  digest(generate([3], k => skew(skew(images[k], wrap), clamp)))
}

# A chain too long for one march, with a transpose, a gather and checks in it.
# test: 90; 260; 251 => 5403822145805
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

# ---- Three dimensions

fn volume(d, h, w) = materialize(reshape(noise(d * h, w), [d, h, w]))

# Two steps a pass, with each kind of boundary across the planes.
# test: 33; 36; 264 => 463769360563; 479541501666; 493170224778
fn heat3(d: i64, h: i64, w: i64) {
  fn run(boundary) {
    var u = volume(d, h, w)
    for t in range(2) {
      u = stencil(s => s[-1, 0, 0] + 2 * s[1, 0, 0] + 3 * s[0, -1, 0] - s[0, 1, 0] + s[0, 0, -1] - s[0, 0, 1], u, boundary)
    }
    digest(u)
  }
  (run(constant(0)), run((wrap, constant(3), clamp)), run((mirror, wrap, wrap)))
}

# Three steps a pass and then one, with a second field and a coefficient.
# test: 34; 40; 130 => 33134577466471
fn wave3(d: i64, h: i64, w: i64) {
  let speed = materialize(volume(d, h, w) % 5)
  var (u, before) = (volume(d, h, w), speed)
  for t in range(4) {
    let around = stencil(s => s[-1, 0, 0] + 2 * s[1, 0, 0] - s[0, 1, 0] + s[0, 0, -1], u, constant(0))
    (u, before) = (u - before + speed * around, u)
  }
  digest(u)
}

# Corners, and two planes away; in packed bytes and in wide numbers.
# test: 33; 32; 64 => 4340927662; 17008242518
fn corners3(d: i64, h: i64, w: i64) {
  fn twice(a, boundary) {
    let rule = s => s[-1, -1, 1] + s[1, 1, -1] - s[2, 0, 1] + s[-2, 1, 0]
    digest(stencil(rule, stencil(rule, materialize(a), boundary), boundary))
  }
  (twice(u8(volume(d, h, w)), constant(0)), twice(f64(volume(d, h, w)), clamp))
}

# test: 35; 33; 67 => 22907716; 4897697256
fn slices3(d: i64, h: i64, w: i64) {
  var u = volume(d, h, w)
  let smaller = u[2:, 1:-1, :-2] - u[:-2, :-2, 1:-1]
  let twice = smaller[1:, :, 1:] * 3 + smaller[:-1, :, :-1]
  for t in range(2) { u[1:-1, 1:-1, 1:-1] = u[2:, 1:-1, 1:-1] - u[:-2, 2:, 1:-1] + u[1:-1, 1:-1, :-2] }
  (digest(twice), digest(u))
}

# ---- Folds that ride a march

fn edges(a) = stencil(s => s[-1, 0] - s[1, 0] + s[0, 1], stencil(s => s[0, -1] + s[1, 1], a, clamp), constant(0))

# test: fill([140, 388], 0i32) => fill([140, 388], 0); 0; 0; 0
# kernels: 3
fn storedAndFolded(a: i32[h, w]) = { let e = edges(a); (e, sum(e * a), max(e), argmax(e)) }

# test: 140; 388 => 6849570496; 1888364127; 851; 17861
# test: 67; 301 => 2557183975; 699698345; 857; 20096
fn ridden(h: i64, w: i64) = { let (e, total, most, place) = storedAndFolded(noise(h, w)); (digest(e), total, most, place) }

fn twice(f, a) = stencil(f, stencil(f, a, wrap), constant(0))

# test: 33; 34; 70 => 235097
fn riddenVolume(d: i64, h: i64, w: i64) = sum(twice(s => s[-1, 0, 1] + s[1, 1, 0] * 2, volume(d, h, w)) % 7)

# test: 40001 => 119691
fn riddenVector(n: i64) = sum(twice(s => s[-1] * 3 + s[2], materialize(range(n) * 7919 % 251)) % 7)
