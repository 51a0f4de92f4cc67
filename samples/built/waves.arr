# The functions of a library: run.sh builds it, and main.c calls it.

fn scale(k: f32, x: f32[n]) = k * x

# The mean, and the values above it. How many there are depends on the data.
fn peaks(x: f32[n]) {
    let level = mean(x)
    (level, filter(v => v > level, x))
}
