"""Installs the build in $BUILD, moves it, and uses each part. $CFLAGS has any sanitizers."""

import re
import shutil

import pytest
from conftest import ROOT, shell

CMAKE = """cmake_minimum_required(VERSION 4.4)
project(mine C)
find_package(arr 0.1 REQUIRED)
add_executable(mine ${SAMPLE})
target_link_libraries(mine arr::arr)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    shell('meson install -C "$BUILD" --no-rebuild --destdir "$PWD/staged"', folder)
    yield next(folder.rglob("bin/arr")).parents[1].rename(folder / "prefix")
    shutil.rmtree(folder)


def test_the_command_runs_a_sample(sh, prefix):
    assert sh("$P/bin/arr run $P/share/arr/samples/pi.arr", P=prefix).startswith("3.14")


def test_the_library_has_a_version_and_only_its_own_names(sh, prefix):
    library = next(prefix.rglob("libarr.so"))
    assert "[libarr.so.0]" in sh(f"readelf -d {library}")
    names = sh(f"nm -D --defined-only -j {library}").split()
    assert "arr_run" in names and all(name.startswith("arr_") for name in names)


def test_each_header_compiles_alone_as_cplusplus(sh, prefix):
    assert {path.name for path in (prefix / "include/arr").iterdir()} == {
        path.name for path in (ROOT / "include/arr").iterdir()
    }
    flags = "-std=c++11 -Wall -Werror -fsyntax-only $(pkg-config --cflags ompi-c) -DOMPI_SKIP_MPICXX"
    sh(f"c++ {flags} -I$P/include -x c++ $P/include/arr/*.h", P=prefix)


def test_pkg_config(sh, prefix):
    script = """arr() { pkg-config --define-variable=prefix=$P "$@" arr; }
        cc $CFLAGS $P/share/arr/samples/vector_add.c $(arr --cflags --libs)
        LD_LIBRARY_PATH=$(arr --variable=libdir) ./a.out"""
    assert "match the C loop" in sh(script, P=prefix, PKG_CONFIG_PATH=next(prefix.rglob("pkgconfig")))


def test_cmake(sh, prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(CMAKE)
    script = """cmake -B build -DCMAKE_PREFIX_PATH=$P -DSAMPLE=$P/share/arr/samples/vector_add.c
        cmake --build build && build/mine"""
    assert "match the C loop" in sh(script, P=prefix)


def test_the_man_page_has_all_the_help(sh, prefix):
    page = (prefix / "share/man/man1/arr.1").read_text().replace("\\-", "-")
    commands = set(re.findall(r"^  arr (\w+)", sh(f"{prefix}/bin/arr --help"), re.M))
    assert {"run", "devices"} <= commands
    for command in commands:
        options = re.findall(r"^  (-[\w-]+)", sh(f"{prefix}/bin/arr {command} --help"), re.M)
        assert all(f"\\fB{name}\\fR" in page for name in [f"arr {command}", *options])


@pytest.mark.parametrize(
    "words, offered",
    [
        ("ev", "eval"),
        ("run --mem", "--memory"),
        ("explain --emit ll", "llvm"),
        ("run --colormap = fi", "fire"),
    ],
)
def test_bash_completes(sh, prefix, words, offered):
    script = f""". $P/share/bash-completion/completions/arr.bash
        COMP_WORDS=(arr {words}) COMP_CWORD={len(words.split())}
        _arr arr "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert sh(script, P=prefix) == offered + "\n"
