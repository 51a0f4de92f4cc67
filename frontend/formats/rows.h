/* The text of a table, as rows of cells. Errors are thrown. */
#pragma once

#include "runtime/base/arena.h"

#include <csv.h>

typedef struct Cell {
    size_t start, size; /* in the row's `text` */
} Cell;

/* Start one as `{file, arena}`, and rewind it. */
typedef struct Rows {
    const Source *file;
    Arena *arena;
    char separator; /* ' ' stands for any run of spaces and tabs */
    struct csv_parser parser;
    size_t start, next; /* where this row and the next are in the file */
    bool ended;
    Text text; /* the cells, with no quotes or padding, each ended by a 0 */
    LIST(Cell) cells;
} Rows;

void rows_rewind(Rows *rows, size_t offset, char separator);
void rows_free(Rows *rows);

/* Moves to the next row that is neither blank nor a comment, if there is one. */
bool rows_next(Rows *rows);

static inline const char *cell_text(const Rows *rows, int column) {
    return rows->text.chars + rows->cells.items[column].start;
}

/* Where a cell of this row starts; for one that the row lacks, where the row ends. It loses the cells. */
Loc cell_place(Rows *rows, int column);

/* Whether the text starts with what a spreadsheet shows for a formula that failed, such as #DIV/0!. */
bool is_failed_formula(const char *text, size_t size);
