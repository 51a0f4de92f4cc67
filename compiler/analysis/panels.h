/* A panel is some rows that a GPU keeps in registers while it folds them and spreads the results back, as
 * softmax does, though they run across memory or are too long for one block. */
#pragma once

#include "compiler/compilation.h"

typedef struct Panel {
    int abreast;    /* neighbouring rows in a block */
    int team;       /* its threads for each; 0 if the rows do not fit on chip */
    int items;      /* the most that a thread holds */
    bool has_tiles; /* several blocks share a row */
} Panel;

static inline bool is_held(const Node *node) {
    return node->is.kind == NODE_FOLD && node->is.flags & (HELD_ALONG | HELD_ACROSS);
}

Panel panel_of(Compilation *c, const Node *fold,
               int arrays); /* for a held fold, and so many arrays' elements */

/* The totals of rows that lie abreast meet in shared memory, which has room for so many bytes from each
 * thread. */
enum { TOTAL_BYTES = 32 };

int bytes_of_total(const Node *reduction);

/* How many of so many neighbouring rows to lay side by side: a power of two up to `most`. */
int abreast_for(Compilation *c, Size columns, int most);
