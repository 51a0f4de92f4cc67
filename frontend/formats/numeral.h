/* Numbers as the cells of a table spell them. */
#pragma once

#include <stddef.h>

enum { NUMERAL_SIZE = 800 }; /* "%f" takes over 300 characters for the largest f64 */

/* Spells the cell as C does, if it is a number when `mark` is the decimal mark. Threes of digits may be set
 * apart by the other mark, an apostrophe or a fixed space; if `spaced`, by a plain space too. */
bool numeral_spell(const char *cell, size_t size, char mark, bool spaced, char plain[NUMERAL_SIZE]);

/* The nearest f64 to what numeral_spell gave. */
double numeral_value(const char *plain);

typedef enum Look {
    LOOK_EMPTY,
    LOOK_NUMBER,  /* with either decimal mark */
    LOOK_DAMAGED, /* no number, but meant as a value: "12 kg", "$5", "n/a" */
    LOOK_WORD,
    LOOK_COUNT
} Look;

Look numeral_look(const char *cell, size_t size, bool spaced);
bool numeral_is_missing(const char *cell); /* "NA", "null" and the like */
