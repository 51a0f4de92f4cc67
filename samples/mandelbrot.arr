# The Mandelbrot set. Each pixel runs a loop of its own, for as long as it needs.
#
#     arr run samples/mandelbrot.arr --colormap=fire -o mandelbrot.png
#     arr run samples/mandelbrot.arr centre=-0.745+0.113j span=0.01 limit=1000 --colormap -o seahorses.png

# The turns until z is far away, with a fraction that makes the shading smooth; 0 if it never leaves.
# test: -1+0j; 100 => 0
# test: 16+0j; 100 => 2 - log2(log2(272))
fn escape(c: c128, limit: i64) {
  var (z, turns) = (0 * c, 0)
  while turns < limit && real(z) ** 2 + imag(z) ** 2 <= 256 {
    z = z * z + c
    turns += 1
  }
  if turns < limit { turns - log2(log2(abs(z))) } else { 0 }
}

fn main(height: i64 = 600, width: i64 = 800, centre: c128 = -0.6, span: f64 = 3.2, limit: i64 = 200) =
  generate([height, width], (i, j) => {
    let c = centre + span / width * complex(j - width / 2, height / 2 - i)
    log1p(max(escape(c, limit), 0))
  })
