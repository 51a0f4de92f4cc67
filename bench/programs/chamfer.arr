# The mean distance from each point of one cloud to the nearest of the other, both ways.
fn nearest(a, b) = mean(sqrt(min(sum((a[:, None, :] - b[None, :, :]) ** 2, axis=2), axis=1)))

fn main(a: f32[n, 3], b: f32[m, 3]) = nearest(a, b) + nearest(b, a)
