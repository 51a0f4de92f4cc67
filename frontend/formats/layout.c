/* Finds a table's separator, then its header and its first row, then its columns. */
#include "frontend/formats/layout.h"

#include <ctype.h>
#include <string.h>

/* What a row looks like. */
typedef struct Census {
    size_t start;
    int looks[LOOK_COUNT];
    int width, filled; /* in cells: all, and up to the last that is not empty */
    bool labelled;     /* it starts with a word */
    bool worded;       /* there is a word in it somewhere, as in "2024 results" */
    bool measured;     /* each cell ends in a number of its own, as in "about 1.5" */
} Census;

static bool has_word(const char *text) {
    for (int run = 0; *text; text++)
        if ((run = isalpha((unsigned char)*text) || (unsigned char)*text > '~' ? run + 1 : 0) > 3)
            return true;
    return false;
}

static bool ends_in_number(const char *text) {
    const char *space = strrchr(text, ' ');
    return space && numeral_look(space + 1, strlen(space + 1), false) == LOOK_NUMBER;
}

static Census take_census(const Rows *rows) {
    Census row = {rows->start, .width = rows->cells.count, .measured = true};
    for (int k = 0; k < row.width; k++) {
        const char *text = cell_text(rows, k);
        Look look = numeral_look(text, rows->cells.items[k].size, is_spaced(rows->separator));
        row.looks[look]++;
        if (!row.filled) row.labelled = look == LOOK_WORD;
        if (look != LOOK_EMPTY) row.filled = k + 1;
        row.measured &= look == LOOK_EMPTY || ends_in_number(text);
        row.worded |= look != LOOK_NUMBER && !numeral_is_missing(text) && has_word(text);
    }
    return row;
}

static bool is_clean(const Census *row) { return !row->looks[LOOK_WORD] && !row->looks[LOOK_DAMAGED]; }
static bool is_heading(const Census *row) { return row->looks[LOOK_WORD] && !row->looks[LOOK_NUMBER]; }

/* ---- The separator */

enum { SAMPLE_ROWS = 200 };

/* Counts of the first rows, by which separators are compared. Each outranks those after it. */
enum { SPLIT_CLEANLY, CLEAN, SPLIT, SCORE_COUNT };

typedef struct Trial {
    Rows *rows;
    long scores[SCORE_COUNT];
} Trial;

static void score_rows(void *env) {
    Trial *trial = env;
    for (int i = 0; i < SAMPLE_ROWS && rows_next(trial->rows); i++) {
        Census row = take_census(trial->rows);
        trial->scores[SPLIT_CLEANLY] += is_clean(&row) && row.looks[LOOK_NUMBER] > 1;
        trial->scores[CLEAN] += is_clean(&row);
        trial->scores[SPLIT] += row.width > 1 && row.looks[LOOK_NUMBER] > (trial->rows->separator == ' ');
    }
}

static bool beats(const Trial *a, const Trial *b) {
    for (int i = 0; i < SCORE_COUNT; i++)
        if (a->scores[i] != b->scores[i]) return a->scores[i] > b->scores[i];
    return false;
}

static char find_separator(Rows *rows, const char *separators) {
    Trial best = {0};
    char chosen = *separators;
    for (; *separators; separators++) {
        Trial trial = {rows};
        rows_rewind(rows, 0, *separators);
        /* Quotes need not pair up under the wrong separator. */
        if (!error_catch(rows->arena->error, score_rows, &trial)) error_clear(rows->arena->error);
        if (beats(&trial, &best)) best = trial, chosen = *separators;
    }
    return chosen;
}

/* ---- What stands above the data */

typedef LIST(Census) Censuses;

/* Rows with words in them, and then the first that has only numbers, if there is one among the first. */
static Censuses top_rows(Rows *rows) {
    Censuses top = {0};
    while (top.count < SAMPLE_ROWS && rows_next(rows)) {
        PUSH(rows->arena, top, take_census(rows));
        if (is_clean(&top.items[top.count - 1]) && top.items[top.count - 1].filled) break;
    }
    return top;
}

/* Whether the row is a title, a header or a note such as "Version,3", and cannot be a damaged row of data. */
static bool is_above_data(const Census *row, const Census *first, bool over_header, bool at_top) {
    if (is_heading(row) || (over_header && !row->filled)) return true;
    if (!is_clean(first) || !(row->labelled || row->worded)) return false;
    bool fits = row->filled >= first->filled && row->filled <= first->width;
    if (over_header) return !fits || row->looks[LOOK_NUMBER] == 0 || (row->labelled && row->filled <= 2);
    return !fits &&
           (row->looks[LOOK_NUMBER] == 0 || (at_top && row->labelled && row->looks[LOOK_NUMBER] == 1));
}

/* Gives the index of the first row of data. Only a title, a header and units can be as wide as the table;
 * more such rows, or a last one that reads as measurements, are words among the data. */
static int first_row(Censuses top) {
    enum { MOST_HEADINGS = 3 };
    const Census *last = &top.items[top.count - 1];
    int header = top.count - 1, headings = 0;
    while (header >= 0 && !is_heading(&top.items[header])) header--;
    for (int i = 0; i < top.count; i++) {
        const Census *row = &top.items[i];
        if (!is_above_data(row, last, i < header, header < 0)) return i;
        if (!is_heading(row) || row->filled != last->filled) continue;
        if (++headings > MOST_HEADINGS || (headings > 1 && i == header && row->measured)) return i;
    }
    return top.count;
}

static void go_to(Rows *rows, size_t start) {
    rows_rewind(rows, start, rows->separator);
    rows_next(rows);
}

/* Refuses a table in which each row would as well be one number, with the separator inside it. */
static void refuse_one_column(Rows *rows, size_t start) {
    char separator = rows->separator;
    if (separator != ',' && separator != ' ') return;
    bool could_be = true;
    for (rows_rewind(rows, start, ';'); could_be && rows_next(rows);)
        could_be = rows->cells.count == 1 &&
                   numeral_look(cell_text(rows, 0), rows->cells.items[0].size, true) == LOOK_NUMBER;
    if (could_be)
        error_throw(rows->arena->error, (Loc){rows->file, start},
                    "this is ambiguous: '%c' may separate columns, or stand inside the numbers of one; name "
                    "each column in a header, or end each row with ';'",
                    separator);
    rows_rewind(rows, start, separator);
}

/* Whether the row above the data names its columns. Names that do not match are a sign of a wrong split. */
static bool is_header(Rows *rows, const Census *above, const Census *first) {
    int names = above->width - above->looks[LOOK_EMPTY];
    if (!is_heading(above) || first->width == 1) return false;
    if (above->width == 1) refuse_one_column(rows, first->start);
    if (above->width == 1 || rows->separator == ' ') return false;
    if (names == 1) return first->looks[LOOK_NUMBER] == 1 && above->filled == first->filled;
    if (above->filled > first->width || above->width < first->filled)
        error_throw(rows->arena->error, (Loc){rows->file, first->start},
                    "this row has %d cells, but the header has %d; if that is a title, start it with '#'",
                    first->width, above->width);
    return true;
}

/* ---- Columns */

/* Notes the columns that this row fills, and gives how many are still spacers. */
static int rule_out_spacers(const Rows *rows, Layout *layout) {
    int left = 0;
    for (int k = 0; k < layout->width; k++)
        left += layout->spacers[k] &= k >= rows->cells.count || !rows->cells.items[k].size;
    return left;
}

/* With no header to say that a column has no name, only those at the end can be spacers. */
static void find_columns(Rows *rows, Layout *layout, const Census *header) {
    layout->spacers = memset(NEW(rows->arena, bool, layout->width), true, layout->width);
    if (header) go_to(rows, header->start), rule_out_spacers(rows, layout);
    for (go_to(rows, layout->start); rule_out_spacers(rows, layout) && rows_next(rows);) continue;
    while (layout->width > 1 && layout->spacers[layout->width - 1]) layout->width--;
    for (int k = 0; k < layout->width; k++) layout->columns += !(layout->spacers[k] &= header != NULL);
}

Layout layout_find(Rows *rows, const char *separators) {
    char separator = find_separator(rows, separators);
    rows_rewind(rows, 0, separator);
    Censuses top = top_rows(rows);
    int index = top.count ? first_row(top) : 0;
    if (index == top.count)
        error_throw(rows->arena->error, NOWHERE, "%s",
                    !index                ? "the table is empty"
                    : index < SAMPLE_ROWS ? "the table has no row of numbers"
                                          : "the table has no row of numbers near its start");
    const Census *first = &top.items[index];
    Layout layout = {separator, first->start, first->width, .titled = index > 0};
    bool has_header = index && is_header(rows, first - 1, first);
    if (!has_header && *separators == '\t' && separator == ',') refuse_one_column(rows, first->start);
    find_columns(rows, &layout, has_header ? first - 1 : NULL);
    return layout;
}
