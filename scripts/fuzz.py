"""Run a libFuzzer target of a build folder, from seeds that are made of the project's own tests."""

import argparse
import io
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent


def sources(build: Path) -> Iterator[bytes]:
    for file in ROOT.glob("tests/programs/*.arr"):
        text = re.sub(r"(?m)^#.*\n", "", file.read_text())
        yield from (part.encode() for part in text.split("\n\n"))


def files(build: Path) -> Iterator[bytes]:
    """Each starts with the two bytes that choose its reader and its parameter."""
    for array in (np.arange(6, dtype=">i2").reshape(2, 3).T, np.ones(2, "c8"), np.array(True)):
        npy = io.BytesIO()
        np.save(npy, array)
        yield b"\0\0" + npy.getvalue()
    for table in (
        '\ufeffa,b\r\n1,"2.5"\r\n',
        "Title\n# c\nx;y\n1,5;\n\n2;3e4\n",
        " 1 2\n nan -inf\n",
        "1\t2j\n",
    ):
        yield from (bytes([reader, wanted]) + table.encode() for reader in (1, 2) for wanted in (15, 36, 45))
    for reader, name in ((3, "seed.png"), (4, "seed.wav")):
        subprocess.run([build / "arr", "eval", "fill([3, 2], 0.5)", "-o", build / name], check=True)
        yield bytes([reader, 15]) + (build / name).read_bytes()


def plans(build: Path) -> Iterator[bytes]:
    env = os.environ | {"XDG_CACHE_HOME": str(build / "cache"), "ARR_DEVICE": "cpu"}
    for text in ("sort(uniform(1, [9]))[[1, 2]]", "fft(fromSeq(toSeq(uniform(1, [9]))))"):
        subprocess.run([build / "arr", "eval", text], env=env, check=True)
    yield from (file.read_bytes() for file in build.glob("cache/arr/*"))


def main() -> int:
    seeds = {"source": sources, "calls": lambda build: iter([]), "files": files, "plans": plans}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("target", choices=seeds)
    parser.add_argument("seconds", type=int, nargs="?", default=900)
    options, flags = parser.parse_known_args()
    corpus = options.build / "corpus" / options.target
    if not corpus.exists():
        corpus.mkdir(parents=True)
        for k, seed in enumerate(seeds[options.target](options.build)):
            (corpus / str(k)).write_bytes(seed)
    fuzzer = options.build / "tests/fuzz" / f"{options.target}_fuzzer"
    flags = [f"-max_total_time={options.seconds}", "-timeout=60", f"-artifact_prefix={corpus}-", *flags]
    return subprocess.call([fuzzer, *flags, corpus], env=os.environ | {"ARR_CACHE_MEGABYTES": "0"})


if __name__ == "__main__":
    sys.exit(main())
