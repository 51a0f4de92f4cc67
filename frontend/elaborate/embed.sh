#!/bin/sh
# Writes the given files to standard output as C: the array `library_sources`.
set -eu
echo '#include "runtime/base/error.h"'
echo 'const Source library_sources[] = {'
for file; do
    echo "{\"library/${file##*/}\", (const char *)(const unsigned char[]){"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo "0}, $(wc -c <"$file")},"
done
echo '{0}};'
