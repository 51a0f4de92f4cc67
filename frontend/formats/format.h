/* Tables, pictures and sounds. A reader takes a file's bytes, and a writer a stream; neither prints. */
#pragma once

#include "frontend/formats/tensor.h"
#include "runtime/base/error.h"

#include <stdio.h>

/* What a parameter declares. A reader follows it where the file leaves a choice, and converts no further. */
typedef struct Wanted {
    bool typed; /* the rest is set only if so */
    arr_type type;
    int rank;
} Wanted;

typedef struct Decoded {
    Tensor tensor; /* its data is for the caller to free, even after a failure */
    int rate;      /* of a sound, in frames a second */
} Decoded;

typedef bool Reader(const Source *file, Wanted wanted, Decoded *out, Error *error);

Reader csv_read, tsv_read, picture_read, sound_read;

/* A failure of the stream itself shows in its error flag. */

/* Writes elements of a table with `columns` to a row. `done` elements came before them. */
void table_write(FILE *file, const Tensor *elements, int64_t done, int64_t columns, char separator);

typedef struct Palette Palette;

/* With a palette, the range of a matrix is spread over its colours. */
bool picture_write(FILE *file, const Tensor *image, const Palette *palette, Error *error);
bool sound_write(FILE *file, const Tensor *sound, int rate, Error *error);
