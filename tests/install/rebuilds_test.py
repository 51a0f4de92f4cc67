"""Each way to build the last commit from elsewhere. They take minutes, so only `./dev packages` runs them."""

PARENT = """project('mine', 'c')
executable('mine', 'vector_add.c', dependencies: dependency('arr'))
"""
WRAP = "[wrap-git]\nurl = file://$ROOT\nrevision = HEAD\ndepth = 1\n"
USE = """
import arrlang, numpy
print(arrlang.compile("fn main(x) = sum(x * x)")(numpy.arange(4.0)))
"""


def test_an_archive_builds_without_the_tests(sh):
    script = """git clone -q "$ROOT" clone && meson setup clone/build clone >&2
        meson dist -C clone/build --no-tests >&2
        tar xf clone/build/meson-dist/arr-*.tar.xz && rm -rf clone && cd arr-*
        meson setup build --prefix "$PWD/../prefix" >&2 && meson install -C build >&2
        test ! -e build/tests && cd .. && rm -rf arr-* && prefix/bin/arr eval 'sum(range(x))' x=10"""
    assert sh(script) == "45\n"


def test_a_subproject_from_git(sh):
    script = f"""mkdir subprojects && cp "$ROOT/samples/vector_add.c" . && echo "{PARENT}" > meson.build
        echo "{WRAP}" > subprojects/arr.wrap
        meson setup build --force-fallback-for arr >&2 && ninja -C build mine >&2 && build/mine"""
    assert "match the C loop" in sh(script)


def test_a_wheel_from_git(sh, tmp_path):
    script = f"""python3 -m venv env && . env/bin/activate
        pip wheel -q --no-deps "git+file://$ROOT" && pip install -q arrlang-*-abi3-*.whl
        python -c '{USE}' && arr eval 'sum(range(x))' x=10"""
    assert sh(script) == "14.0\n45\n"
    assert list(tmp_path.glob("env/lib/*/site-packages/arrlang/py.typed"))
