#!/bin/sh
# Builds waves.arr as a library, tuned for 1,000 values, and runs a C program that calls it.
# usage: run.sh [ARR [C COMPILER'S OPTION]...]
set -eu
here=$(dirname "$0") arr=${1:-arr} out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
[ $# = 0 ] || shift

"$arr" build "$here/waves.arr" peaks: 'uniform(1, [1000])' -o "$out/libwaves.so"
cc "$@" "$here/main.c" -I "$out" -L "$out" -lwaves -Wl,-rpath,"$out" -o "$out/main"
"$out/main"
