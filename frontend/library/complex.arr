# Complex numbers. The builder calls the private functions here, with operands of one type.

fn real(z) = if _is(z, "complex") { _real(z) } else { z }

fn imag(z) = if _is(z, "complex") { _imag(z) } else { where(true, false, z) }

fn conj(z) = if _is(z, "complex") { complex(_real(z), -_imag(z)) } else { z }

fn angle(z) = atan2(imag(z), real(z))

fn _parts(z) = (_real(z), _imag(z))

# These keep the sign of a zero, which tells the sides of a branch cut apart.
fn _plus(z, x) = complex(_real(z) + x, _imag(z))

fn _swapped(z) = complex(_imag(z), _real(z))

fn _complexRound(z) = complex(round(_real(z)), round(_imag(z)))

fn _complexAdd(a, b) = complex(_real(a) + _real(b), _imag(a) + _imag(b))

fn _complexSubtract(a, b) = complex(_real(a) - _real(b), _imag(a) - _imag(b))

fn _complexNegate(z) = complex(-_real(z), -_imag(z))

fn _complexEqual(a, b) = (_real(a) == _real(b)) & (_imag(a) == _imag(b))

fn _complexUnequal(a, b) = !_complexEqual(a, b)

fn _complexAbs(z) = hypot(_real(z), _imag(z))

fn _complexMultiply(a, b) {
  let ((p, q), (r, s)) = (_parts(a), _parts(b))
  if _known(s == 0) {
    complex(p * r, q * r)
  } else if _known(q == 0) {
    complex(p * r, p * s)
  } else {
    complex(p * r - q * s, p * s + q * r)
  }
}

# Smith's method: dividing through by the divisor's larger part keeps its square from overflowing.
fn _complexDivide(a, b) {
  let ((p, q), (r, s)) = (_parts(a), _parts(b))
  if s == 0 {
    complex(p / r, q / r)
  } else {
    let level = abs(r) >= abs(s)
    let (large, small, x, y) = where(level, (r, s, p, q), (s, r, q, p))
    let ratio = small / large
    let scale = large + small * ratio
    complex((x + y * ratio) / scale, where(level, y - x * ratio, x * ratio - y) / scale)
  }
}

fn _complexExp(z) {
  let (x, y) = _parts(z)
  complex(exp(x) * cos(y), where(y == 0, y, exp(x) * sin(y)))
}

fn _complexExp2(z) = _complexExp(complex(0, _imag(z) * log(2))) * exp2(_real(z))

fn _complexExpm1(z) {
  let (x, y) = _parts(z)
  complex(expm1(x) * cos(y) - 2 * sin(y / 2) ** 2, _imag(exp(z)))
}

fn _complexLog(z) {
  let (x, y) = (abs(_real(z)), abs(_imag(z)))
  let (large, small) = (_max(x, y), _min(x, y))
  complex(where(abs(abs(z) - 1) < 0.25, log1p((large - 1) * (large + 1) + small * small) / 2, log(abs(z))), angle(z))
}

fn _complexLog2(z) = log(z) / log(2)

fn _complexLog10(z) = log(z) / log(10)

fn _complexLog1p(z) {
  let ((x, y), w) = (_parts(z), _plus(z, 1))
  complex(where(abs(z) < 0.5, log1p(x * (2 + x) + y * y) / 2, _real(log(w))), angle(w))
}

# The larger part of the root comes from a sum, and the other from it, so nothing cancels.
fn _complexSqrt(z) {
  let (x, y) = _parts(z)
  let large = sqrt(abs(x) / 2 + abs(z) / 2)
  let small = where(large == 0, 0, abs(y) / large / 2)
  complex(where(x >= 0, large, small), copysign(where(x >= 0, small, large), y))
}

fn _complexRsqrt(z) = 1 / sqrt(z)

fn _complexPower(z, w) = if w == 0 {
  typeof(z)(1)
} else if w == 1 {
  z
} else if w == 2 {
  z * z
} else if w == 3 {
  z * z * z
} else if w == 4 {
  (z * z) * (z * z)
} else {
  where((z == 0) & (_real(w) > 0), 0, exp(w * log(z)))
}

fn _complexSin(z) = complex(sin(_real(z)) * cosh(_imag(z)), cos(_real(z)) * sinh(_imag(z)))

fn _complexCos(z) = complex(cos(_real(z)) * cosh(_imag(z)), -sin(_real(z)) * sinh(_imag(z)))

fn _complexSinh(z) = complex(sinh(_real(z)) * cos(_imag(z)), cosh(_real(z)) * sin(_imag(z)))

fn _complexCosh(z) = complex(cosh(_real(z)) * cos(_imag(z)), sinh(_real(z)) * sin(_imag(z)))

# The rest follow Kahan, "Branch cuts for complex elementary functions" (1987).
fn _complexTanh(z) {
  let (x, y) = _parts(z)
  let (s, t) = (sinh(x), tan(y))
  let beta = 1 + t * t
  let far = complex(copysign(1, x), 4 * sin(y) * cos(y) * exp(-2 * abs(x)))
  where(abs(x) > 20, far, complex(beta * cosh(x) * s, t) / (1 + beta * s * s))
}

fn _complexTan(z) = _swapped(tanh(_swapped(z)))

fn _complexAsin(z) {
  let ((p, q), (r, s)) = (_parts(sqrt(_plus(-z, 1))), _parts(sqrt(_plus(z, 1))))
  complex(atan2(_real(z), p * r - q * s), asinh(p * s - q * r))
}

fn _complexAsinh(z) = _swapped(asin(_swapped(z)))

fn _complexAcos(z) = complex(2 * atan2(_real(sqrt(_plus(-z, 1))), _real(sqrt(_plus(z, 1)))), -_imag(asin(z)))

fn _complexAcosh(z) {
  let (x, y) = _parts(acos(z))
  complex(abs(y), copysign(x, _imag(z)))
}

fn _complexAtanh(z) {
  let (x, y) = _parts(z)
  let apart = hypot(1 - abs(x), y)
  complex(copysign(log1p(abs(x) / apart * 4 / apart) / 4, x), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2)
}

fn _complexAtan(z) = _swapped(atanh(_swapped(z)))
