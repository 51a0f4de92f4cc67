#!/bin/sh
# examples.sh LANGUAGE FILE: the code blocks of a Markdown file in that language, each line at its own number.
exec awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; print ""; next } { print inside ? $0 : "" }' "$2"
