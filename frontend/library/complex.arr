# Complex numbers. The builder calls the private functions here, with operands of one type.

fn real(z) = if _is(z, "complex") { _real(z) } else { z }

fn imag(z) = if _is(z, "complex") { _imag(z) } else { where(true, false, z) }

fn conj(z) = if _is(z, "complex") { complex(_real(z), -_imag(z)) } else { z }

fn angle(z) = atan2(imag(z), real(z))

fn _parts(z) = (_real(z), _imag(z))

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

fn _complexLog(z) = complex(log(abs(z)), angle(z))

# The larger part of the root comes from a sum, and the other from it, so nothing cancels.
fn _complexSqrt(z) {
  let (x, y) = _parts(z)
  let large = sqrt(abs(x) / 2 + abs(z) / 2)
  let small = where(large == 0, 0, abs(y) / large / 2)
  complex(where(x >= 0, large, small), copysign(where(x >= 0, small, large), y))
}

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
