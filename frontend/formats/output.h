/* Files that are written whole or not at all. */
#pragma once

#include <stdio.h>

typedef struct Output {
    FILE *file;
    char *path, *draft; /* both NULL for a device or a pipe, which is written directly */
} Output;

/* Until output_close succeeds, what was at `path` stays as it was. Both set errno if they fail. */
bool output_open(Output *output, const char *path);
bool output_close(Output *output);
void output_discard(Output *output);
