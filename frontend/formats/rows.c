/* Feeds libcsv a line at a time, so that each row has a place in the file. */
#include "frontend/formats/rows.h"

#include <string.h>

static int ends_line(unsigned char c) { return c == '\n' || c == '\r'; }
static int ends_line_or_is_tab(unsigned char c) { return ends_line(c) || c == '\t'; }
static bool is_padding(char c) { return c == ' ' || c == '\t'; }

void rows_free(Rows *rows) { csv_free(&rows->parser); }

void rows_rewind(Rows *rows, size_t offset, char separator) {
    rows_free(rows);
    csv_init(&rows->parser, 0);
    csv_set_delim(&rows->parser, separator);
    if (separator == ' ') csv_set_term_func(&rows->parser, ends_line_or_is_tab);
    rows->next = offset, rows->separator = separator;
}

/* ---- libcsv's callbacks */

static void add_cell(void *chars, size_t size, void *env) {
    Rows *rows = env;
    if (!size && rows->separator == ' ') return;
    Text *text = &rows->text;
    if (text->size + size >= text->capacity) {
        text->capacity = 2 * (text->size + size + 1);
        char *larger = NEW(rows->arena, char, text->capacity);
        text->chars = text->size ? memcpy(larger, text->chars, text->size) : larger;
    }
    if (size) memcpy(text->chars + text->size, chars, size);
    text->chars[text->size + size] = 0;
    Cell cell = {text->size, size};
    if (rows->cells.count < rows->cells.capacity)
        rows->cells.items[rows->cells.count++] = cell;
    else
        PUSH(rows->arena, rows->cells, cell);
    text->size += size + 1;
}

static void end_row(int terminator, void *env) { ((Rows *)env)->ended = terminator != '\t'; }

/* ---- Rows */

/* Looks a stretch at a time, since a file may have only one of the two kinds of line end. */
static size_t line_end(const Source *file, size_t at) {
    enum { STRETCH = 512 };
    for (; at < file->size; at += STRETCH) {
        const char *from = file->text + at;
        size_t size = file->size - at < STRETCH ? file->size - at : STRETCH;
        const char *feed = memchr(from, '\n', size);
        const char *carriage = memchr(from, '\r', feed ? (size_t)(feed - from) : size);
        if (carriage || feed) return (size_t)((carriage ? carriage : feed) - file->text);
    }
    return file->size;
}

static void feed(Rows *rows, const char *text, size_t size) {
    if (csv_parse(&rows->parser, text, size, add_cell, end_row, rows) == size) return;
    error_throw(rows->arena->error, (Loc){rows->file, rows->start}, "%s",
                csv_error(&rows->parser) == CSV_EPARSE ? "a quote in this row is not closed"
                                                       : "out of memory");
}

static void begin_row(Rows *rows) {
    rows->text.size = 0, rows->cells.count = 0, rows->ended = false;
    csv_set_opts(&rows->parser, CSV_REPALL_NL);
}

/* A stray quote is harmless within a line. Over several it could swallow rows, so there it is an error. */
static void read_row(Rows *rows) {
    const Source *file = rows->file;
    for (begin_row(rows); !rows->ended; csv_set_opts(&rows->parser, CSV_REPALL_NL | CSV_STRICT)) {
        if (rows->next > file->size)
            error_throw(rows->arena->error, (Loc){file, rows->start}, "a quote in this row is not closed");
        size_t end = line_end(file, rows->next);
        feed(rows, file->text + rows->next, end - rows->next + (end < file->size));
        if (end == file->size) feed(rows, "\n", 1);
        rows->next = end + 1;
    }
}

bool is_failed_formula(const char *text, size_t size) {
    static const char *const failures[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",  "#NAME?", "#NUM!",
                                           "#NULL!", "#SPILL!", "#NV",     "#WERT!", "#ERROR!"};
    for (int i = 0; i < COUNT_OF(failures); i++)
        if (size >= strlen(failures[i]) && memcmp(text, failures[i], strlen(failures[i])) == 0) return true;
    size_t hashes = 0; /* a number too wide for its column */
    while (hashes < size && text[hashes] == '#') hashes++;
    return hashes > 2 && hashes < size && text[hashes] && strchr(",;\t", text[hashes]);
}

/* A spreadsheet saves a blank row as its separators. A lone "" is how a single column shows an empty cell. */
static bool is_blank(const Rows *rows) {
    return rows->text.size == (size_t)rows->cells.count && rows->cells.count != 1;
}

/* A table that is pasted from Markdown keeps the fences around it. */
static bool is_comment(const char *text, size_t size) {
    return *text == '#' ? !is_failed_formula(text, size)
                        : *text == '`' && size >= 3 && !memcmp(text, "```", 3);
}

bool rows_next(Rows *rows) {
    const Source *file = rows->file;
    while (rows->next < file->size) {
        size_t first = rows->start = rows->next;
        while (first < file->size && is_padding(file->text[first])) first++;
        const char *text = file->text + first;
        if (first == file->size || ends_line(*text) || is_comment(text, file->size - first)) {
            rows->next = line_end(file, first) + 1;
            continue;
        }
        read_row(rows);
        if (!is_blank(rows)) return true;
    }
    return false;
}

Loc cell_place(Rows *rows, int column) {
    const char *text = rows->file->text;
    size_t at = rows->start, end = rows->next - 1;
    for (begin_row(rows); at < end && rows->cells.count < column; at++) feed(rows, text + at, 1);
    while (at < end && is_padding(text[at]) && (text[at] == ' ' || rows->separator != '\t')) at++;
    return (Loc){rows->file, at};
}
