#!/bin/sh
# Writes the runtime to standard output as C: the bytes of one object file, `runtime_object`. Its own names are
# made local, so that a built library can have any, and can share a process with libarr or with another.
# usage: runtime.sh ARCHIVE OBJECT CC...
set -eu
archive=$1 object=$2
shift 2
"$@" -r -nostdlib -Wl,--whole-archive "$archive" -o "$object"
objcopy --strip-debug --wildcard --keep-global-symbol='arr_built_*' "$object"
echo '#include "runtime/base/arena.h"'
echo 'const Blob runtime_object = {(const char *)(const unsigned char[]){'
od -An -v -tu1 "$object" | sed 's/[0-9][0-9]*/&,/g'
echo "}, $(wc -c <"$object")};"
