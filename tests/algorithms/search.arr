# Breadth-first search: the fewest edges from a source to each vertex, or -1. The edges that leave vertex v go to
# targets[offsets[v]:offsets[v + 1]], and a turn looks only at those that leave its frontier.

fn neighbours(frontier, offsets, targets) {
  let degrees = offsets[frontier + 1] - offsets[frontier]
  let shifts = repeat(offsets[frontier] - scan((+), 0, degrees, exclusive=true), degrees)
  targets[shifts + range(len(shifts))]
}

# test: [0, 2, 3, 4, 4, 5]; [1, 2, 3, 3, 0] => [0, 1, 1, 2, -1]
fn main(offsets: i64[n] = 2 * range(21), targets: i64[m] = randint(1, [40], 0, 20), source: i64 = 0) {
  var hops = fill([n - 1], -1i32)
  var (frontier, level) = ([source], 0i32)
  while len(frontier) > 0 {
    hops[frontier] = level
    frontier = unique(filter(v => hops[v] < 0, neighbours(frontier, offsets, targets)))
    level += 1
  }
  hops
}
