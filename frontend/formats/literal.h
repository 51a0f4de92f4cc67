/* Arrays as literals of the language. Each number has the fewest digits that read back as the same value of
 * its type. */
#pragma once

#include "frontend/formats/tensor.h"

#include <stdio.h>

Word literal_word(arr_type type, Number x);

/* All of it, on one line. */
void literal_print(FILE *file, const Tensor *tensor);

/* For people: in aligned rows of at most `columns` characters, with the middle of a large array left out. */
void literal_display(FILE *file, const Tensor *tensor, int columns);
