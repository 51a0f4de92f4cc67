#!/bin/sh
# Makes a locale that writes 1234.5 as 1.234,5, since a machine may have none.
# usage: comma.sh FOLDER
set -eu
mkdir -p "$1"
{
    echo CHARMAP
    seq 0 127 | awk '{ printf "<U%04X> \\x%02x\n", $1, $1 }'
    echo END CHARMAP
} > "$1/ASCII"
# Its status is 1 for the categories that are left out.
localedef --quiet --force --charmap "$1/ASCII" "$1/comma" <<END || [ $? = 1 ]
LC_NUMERIC
decimal_point ","
thousands_sep "."
grouping 3
END LC_NUMERIC
END
