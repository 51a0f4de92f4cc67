/* The steps of arr_build. They throw on the arena's error. */
#pragma once

#include "frontend/elaborate/elaborate.h"
#include "runtime/built.h"

/* What the header says of a function, beside its BuiltFunction. */
typedef struct Export {
    const char *name, *symbol;
    Parameters parameters;
} Export;

typedef struct Product {
    Arena *arena;
    const char *path;
    const char *folder, *file, *name; /* "/tmp/", "libmy-maths.so" and "my_maths" */
    const char *header;               /* "my-maths.h" */
    LIST(Export) exports;
    BuiltFunctions functions; /* one for each of those */
} Product;

/* ---- names.c */

void name_product(Product *p); /* from its path */
const char *symbol_for(const Product *p, const char *function);

/* ---- header.c */

#define HEADER_MARK "/* Written by arr build"

const char *write_header(const Product *p);
const char *write_wrappers(const Product *p); /* the C that follows the header */

/* ---- link.c */

void check_destination(const Product *p);
void link_product(const Product *p);
