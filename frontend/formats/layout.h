/* Where the numbers of a table are: what separates them, and which rows and columns hold none. */
#pragma once

#include "frontend/formats/numeral.h"
#include "frontend/formats/rows.h"

typedef struct Layout {
    char separator;
    size_t start;  /* of the first row of data */
    int width;     /* in cells, up to the last column that is kept */
    int columns;   /* how many of those are kept */
    bool *spacers; /* the others: they have no name and nothing in them */
    bool titled;   /* something stands above the data */
} Layout;

/* `separators` are the possible ones, likeliest first. Throws rather than pass over what may be data. */
Layout layout_find(Rows *rows, const char *separators);

/* Whether a plain space may stand within a number. */
static inline bool is_spaced(char separator) { return separator == ';' || separator == '\t'; }
