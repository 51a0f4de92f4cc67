"""Run clang-tidy on each C file of a build folder, as many at a time as there are cores."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    commands = json.loads((build / "compile_commands.json").read_text())
    files = {(build / command["file"]).resolve() for command in commands}

    def tidy(file: Path) -> bool:
        done = subprocess.run(["clang-tidy-22", "--quiet", "-p", build, file], capture_output=True, text=True)
        if done.returncode:
            print(done.stdout or done.stderr, end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        written = sorted(file for file in files if build not in file.parents)
        return not all(list(pool.map(tidy, written)))


if __name__ == "__main__":
    sys.exit(main())
