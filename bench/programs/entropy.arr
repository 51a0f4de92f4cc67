# A language model's cross-entropy loss, and its gradient.
fn main(logits: bf16[n, words], label: i32[n]) {
  let shifted = f32(logits) - max(f32(logits), axis=1, keepdims=true)
  let logp = shifted - log(sum(exp(shifted), axis=1, keepdims=true))
  let wanted = range(words) == label[:, None]
  (-mean(logp[range(n), label]), bf16((exp(logp) - f32(wanted)) / n))
}
