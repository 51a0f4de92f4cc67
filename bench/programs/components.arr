# Connected components: each edge passes on the lesser label, and each label then jumps to its own.
fn main(from: i32[edges], to: i32[edges], n: i64, steps: i64) {
  var label = i32(range(n))
  for t in range(steps) {
    label = permute(min, label, to, label[from])
    label = label[label]
  }
  label
}
