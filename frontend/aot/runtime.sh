#!/bin/sh
# Writes the runtime to standard output as C: the bytes of one object file, `runtime_object`. Its own names are
# made local, so that a built library can have any, and can share a process with libarr or with another.
# usage: runtime.sh ARCHIVE OBJECT CC...
set -eu
archive=$1 object=$2
shift 2
"$@" -r -nostdlib -Wl,--whole-archive "$archive" -o "$object"
${OBJCOPY:-objcopy} --strip-debug --wildcard --keep-global-symbol='arr_built_*' "$object"
cat <<END
/* $(cksum <"$object"), so that a compiler's cache sees a change */
#include "runtime/base/arena.h"
static const unsigned char bytes[] = {
#embed "$(realpath "$object")"
};
const Blob runtime_object = {(const char *)bytes, sizeof bytes};
END
