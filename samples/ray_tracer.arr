# Spheres under one light, with shadows and reflections. A sphere is a row: its centre, radius, colour and shine.
#
#     arr run samples/ray_tracer.arr height=360 width=640 -o spheres.png

let scene = [
  [0, -100.5, 3, 100, 0.7, 0.7, 0.6, 0.1],
  [-1.1, 0, 3, 0.5, 0.9, 0.2, 0.2, 0.3],
  [0, 0, 3.5, 0.5, 0.9, 0.9, 0.9, 0.8],
  [1.1, 0, 3, 0.5, 0.2, 0.3, 0.9, 0.3],
]
let light = [1, 2, -2] / 3
let sky = [0.5, 0.7, 1.0]

fn unit(v) = v / norm(v)

# How far along the ray each sphere is met: inf for one that is missed.
fn distances(spheres, origin, direction) = generate([len(spheres)], k => {
  let offset = spheres[k, :3] - origin
  let along = dot(offset, direction)
  let t = along - sqrt(along ** 2 - dot(offset, offset) + spheres[k, 3] ** 2)
  if t > 1e-6 { t } else { inf }
})

fn trace(spheres, start, aim, bounces) {
  var (origin, direction, colour, weight) = (start, aim, [0.0, 0.0, 0.0], 1.0)
  for _ in range(bounces) {
    let ts = distances(spheres, origin, direction)
    let (t, sphere) = (min(ts), spheres[argmin(ts)])
    if t == inf {
      colour += weight * sky
      break
    }
    origin += t * direction
    let outward = unit(origin - sphere[:3])
    let lit = all(distances(spheres, origin, light) == inf)
    colour += weight * (1 - sphere[7]) * sphere[4:7] * (0.1 + lit * max(dot(outward, light), 0))
    weight *= sphere[7]
    direction -= 2 * dot(direction, outward) * outward
  }
  colour
}

# test: 1; 1; [[0, 0, -9, 1, 1, 1, 1, 0]] => [[[0.5, 0.7, 1]]]
fn main(height: i64 = 180, width: i64 = 320, spheres: f64[n, 8] = scene, bounces: i64 = 4) =
  generate([height, width], (i, j) => {
    let aim = unit([(j + 0.5 - width / 2) / height, (height / 2 - i - 0.5) / height, 1])
    trace(spheres, [0.0, 0.0, 0.0], aim, bounces)
  })
