"""Finds arrlang: on $PYTHONPATH or installed, or else in the bundle or the build folder."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "lib/python"), str(ROOT / "build/python")]

import arrlang  # noqa: E402

__all__ = ["arrlang"]
