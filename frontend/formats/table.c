/* Reads and writes .csv and .tsv files. Below its header, every row of a table is data or an error. */
#include "frontend/formats/format.h"
#include "frontend/formats/layout.h"
#include "frontend/formats/literal.h"

#include <math.h>
#include <string.h>

typedef struct Table {
    Source file;
    const char *separators;
    Wanted wanted;
    Arena arena;
    Rows rows, ahead; /* the second looks for what settles the decimal mark */
    Layout layout;
    char mark; /* the decimal mark; 0 until a number shows it */
    Tensor *tensor;
    size_t count, capacity; /* in elements */
} Table;

[[noreturn]] static void refuse_cell(Table *t, int column, const char *problem) {
    const char *text = arena_printf(&t->arena, "%.40s", cell_text(&t->rows, column));
    error_throw(t->arena.error, cell_place(&t->rows, column), "'%s' in column %d %s", text, column + 1,
                problem);
}

/* ---- The decimal mark */

static bool spell(const Rows *rows, int column, char mark, char *plain) {
    return numeral_spell(cell_text(rows, column), rows->cells.items[column].size, mark,
                         is_spaced(rows->separator), plain);
}

/* The one mark with which the cell is a number, or 0. */
static char mark_shown(const Rows *rows, int column) {
    char plain[NUMERAL_SIZE];
    bool point = spell(rows, column, '.', plain), comma = spell(rows, column, ',', plain);
    return point == comma ? 0 : point ? '.' : ',';
}

/* For a number such as 1.234, the next that can be read only one way decides. With none, the mark is the one
 * that goes with the separator. Tabs go with a point only in a column where every number has one. */
static char find_mark(Table *t, int column) {
    char separator = t->layout.separator, plain[NUMERAL_SIZE];
    char own = *strpbrk(cell_text(&t->rows, column), ".,"), shown = mark_shown(&t->rows, column);
    if (shown) return shown;
    bool is_usual = own == (separator == ';' ? ',' : '.');
    if ((is_usual && !is_spaced(separator)) || !spell(&t->rows, column, own, plain)) return own;
    for (rows_rewind(&t->ahead, t->layout.start, separator); rows_next(&t->ahead);)
        for (int k = 0; k < t->ahead.cells.count; k++) {
            const char *text = cell_text(&t->ahead, k);
            if ((shown = mark_shown(&t->ahead, k))) return shown;
            if (separator == '\t' && k == column && strpbrk(text, "0123456789") && !strchr(text, own))
                is_usual = false;
        }
    if (is_usual) return own;
    refuse_cell(t, column,
                arena_printf(&t->arena,
                             "is ambiguous: remove the '%c' if it marks thousands, or add a 0 at the end if "
                             "it is a decimal mark",
                             own));
}

/* ---- Cells */

/* For a cell that is no number. A first row may be one more heading, such as a row of units. */
static const char *advice_on_word(const Table *t, int column) {
    const char *text = cell_text(&t->rows, column);
    bool is_first = t->rows.start == t->layout.start;
    if (numeral_is_missing(text))
        return is_first ? "; for a missing value, leave the cell empty; for units, start the row with '#'"
                        : "; for a missing value, leave the cell empty or write nan";
    if (!is_first) return "";
    bool is_text = t->layout.titled && numeral_look(text, strlen(text), false) == LOOK_WORD;
    return is_text ? "; a table holds only numbers, so remove any column of text"
                   : "; if this row is a header or a title, start it with '#'";
}

[[noreturn]] static void refuse_word(Table *t, int column) {
    char shown = mark_shown(&t->rows, column);
    refuse_cell(t, column,
                shown ? arena_printf(&t->arena, "is ambiguous: the table's decimal mark is '%c', not '%c'",
                                     t->mark, shown)
                      : arena_printf(&t->arena, "is not a number%s", advice_on_word(t, column)));
}

static void spell_cell(Table *t, int column, char *plain) {
    const char *text = cell_text(&t->rows, column);
    if (!t->mark && strpbrk(text, ".,")) t->mark = find_mark(t, column);
    if (spell(&t->rows, column, t->mark ? t->mark : '.', plain)) return;
    bool truth = strcasecmp(text, "true") == 0;
    if (t->tensor->type != ARR_BOOL || (!truth && strcasecmp(text, "false") != 0)) refuse_word(t, column);
    strcpy(plain, truth ? "1" : "0");
}

static void store_float(Table *t, int column) {
    double value = NAN;
    if (t->rows.cells.items[column].size) {
        char plain[NUMERAL_SIZE];
        spell_cell(t, column, plain);
        value = numeral_value(plain);
        if (isinf(value) && !strchr(plain, 'i')) refuse_cell(t, column, "does not fit the type f64");
    }
    if (t->tensor->type == ARR_F32)
        ((float *)t->tensor->data)[t->count++] = (float)value;
    else
        ((double *)t->tensor->data)[t->count++] = value;
}

static void store_integer(Table *t, int column) {
    const char *type = arr_type_name(t->tensor->type);
    if (!t->rows.cells.items[column].size)
        error_throw(t->arena.error, cell_place(&t->rows, column),
                    "column %d is empty, and the type %s has no NaN; fill it, or read the table as floats",
                    column + 1, type);
    char plain[NUMERAL_SIZE];
    spell_cell(t, column, plain);
    bool is_short = plain[strspn(plain, "-0123456789")] == 0 && strlen(plain) < 16;
    long double value = is_short ? numeral_value(plain) : strtold(plain, NULL);
    if (!tensor_set_integer(t->tensor, (int64_t)t->count++, value))
        refuse_cell(t, column, arena_printf(&t->arena, "does not fit the type %s exactly", type));
}

/* ---- Rows */

static void check_width(Table *t) {
    int width = t->layout.width, count = t->rows.cells.count;
    while (count > width && !t->rows.cells.items[count - 1].size) count--;
    if (count != width)
        error_throw(t->arena.error, cell_place(&t->rows, count < width ? count : width),
                    "this row has %d cell%s, but the table has %d column%s", count, count == 1 ? "" : "s",
                    width, width == 1 ? "" : "s");
}

static void make_room(Table *t) {
    if (t->count + t->layout.columns <= t->capacity) return;
    t->capacity = 2 * t->capacity + t->layout.columns;
    void *data = reallocarray((void *)t->tensor->data, t->capacity, arr_type_size(t->tensor->type));
    if (!data) error_throw(t->arena.error, NOWHERE, "out of memory");
    t->tensor->data = data;
}

static void give_shape(Table *t) {
    int64_t columns = t->layout.columns, rows = (int64_t)t->count / columns;
    int fewest = (rows > 1) + (columns > 1), rank = t->wanted.typed ? t->wanted.rank : 1;
    t->tensor->rank = rank < fewest ? fewest : rank > 2 ? 2 : rank;
    t->tensor->shape[0] = t->tensor->rank == 2 ? rows : rows * columns;
    t->tensor->shape[1] = columns;
}

static void read_rows(void *env) {
    Table *t = env;
    if (memchr(t->file.text, 0, t->file.size < BUFSIZ ? t->file.size : BUFSIZ))
        error_throw(t->arena.error, NOWHERE,
                    "it is not UTF-8 text, since it has zero bytes; save it as CSV in UTF-8");
    t->layout = layout_find(&t->rows, t->separators);
    void (*store)(Table *, int) = is_inexact(t->tensor->type) ? store_float : store_integer;
    for (rows_rewind(&t->rows, t->layout.start, t->layout.separator); rows_next(&t->rows);) {
        check_width(t);
        make_room(t);
        for (int k = 0; k < t->layout.width; k++)
            if (!t->layout.spacers[k]) store(t, k);
    }
    give_shape(t);
}

static bool read_table(const Source *file, const char *separators, Wanted wanted, Decoded *out,
                       Error *error) {
    static const char BYTE_ORDER_MARK[] = "\ufeff";
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (file->size < mark || memcmp(file->text, BYTE_ORDER_MARK, mark) != 0) mark = 0;
    bool as_wanted = wanted.typed && (!is_inexact(wanted.type) || wanted.type == ARR_F32);
    *out = (Decoded){{as_wanted ? wanted.type : ARR_F64}};
    Table t = {{file->name, file->text + mark, file->size - mark},
               separators,
               wanted,
               {error},
               .tensor = &out->tensor};
    t.rows = t.ahead = (Rows){&t.file, &t.arena};
    bool ok = error_catch(error, read_rows, &t);
    if (error->loc.source) error->loc = (Loc){file, error->loc.offset + mark};
    rows_free(&t.rows);
    rows_free(&t.ahead);
    arena_free(&t.arena);
    return ok;
}

bool csv_read(const Source *file, Wanted wanted, Decoded *out, Error *error) {
    return read_table(file, ",;\t |", wanted, out, error);
}

bool tsv_read(const Source *file, Wanted wanted, Decoded *out, Error *error) {
    return read_table(file, "\t;, |", wanted, out, error);
}

/* ---- Writing. No number needs quotes. */

void table_write(FILE *file, const Tensor *elements, int64_t done, int64_t columns, char separator) {
    arr_type type = elements->type == ARR_BOOL ? ARR_U8 : elements->type;
    for (int64_t i = 0, count = tensor_size(elements); i < count; i++) {
        fputs(literal_word(type, tensor_get(elements, i)).text, file);
        fputc((done + i + 1) % columns ? separator : '\n', file);
    }
}
