# Functions of single elements that are made of others.

fn isnan(x) = x != x

fn isinf(x) = if _is(x, "complex") { (abs(_real(x)) == inf) | (abs(_imag(x)) == inf) } else { abs(x) == inf }

fn isfinite(x) = !(isnan(x) | isinf(x))

fn clamp(x, low, high) = _min(_max(x, low), high)

fn sign(x) = if _is(x, "complex") {
  where(x == 0, x, x / abs(x))
} else if _is(x, "float") {
  where((x == 0) | isnan(x), x + 0, copysign(1, x))
} else {
  typeof(x + 0)((x > 0) - (x < 0))
}

fn _quot(a, b) = where(b == 0, a / b, copysign(round((a - rem(a, b)) / b), a / b))

# Whether a remainder has the sign of the dividend, where floor division wants that of the divisor.
fn _opposes(rest, b) = (rest != 0) & ((rest < 0) != (b < 0))

fn _floorModulo(a, b) {
  let rest = rem(a, b)
  where(rest == 0, copysign(0, b), where(_opposes(rest, b), rest + b, rest))
}

# floor(a / b) is one too large where the quotient rounds up to a whole number. The remainder is exact.
fn _floorDivide(a, b) = _quot(a, b) - _opposes(rem(a, b), b)
