# The connected components of a graph, by hooking trees together and halving their paths. Gives each vertex the
# least vertex of its component, and the sizes of the components, largest first.

# test: 6; [[4, 3], [1, 4], [5, 0]] => [0, 1, 2, 1, 1, 0]; [3, 2, 1]
fn main(n: i64 = 20, edges: i64[m, 2] = randint(1, [14, 2], 0, 20)) {
  var parent = range(n)
  while true {
    let (a, b) = (parent[edges[:, 0]], parent[edges[:, 1]])
    if all(a == b) { break }
    parent = permute(min, parent, max(a, b), min(a, b))
    while any(parent != parent[parent]) { parent = parent[parent] }
  }
  (parent, sort(filter(size => size > 0, histogram(parent, n)), descending=true))
}
