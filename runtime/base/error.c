#include "runtime/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { EXCERPT_REACH = 100 }; /* characters quoted on each side of the caret */

static void record(Error *error, Loc loc, const char *format, va_list args) {
    if (error->failed) return;
    error->failed = true;
    error->loc = loc;
    vsnprintf(error->message, sizeof error->message, format, args);
}

bool error_set(Error *error, Loc loc, const char *format, ...) {
    va_list args;
    va_start(args, format);
    record(error, loc, format, args);
    va_end(args);
    return false;
}

void error_throw(Error *error, Loc loc, const char *format, ...) {
    va_list args;
    va_start(args, format);
    record(error, loc, format, args);
    va_end(args);
    longjmp(*error->handler, 1);
}

bool error_catch(Error *error, void (*body)(void *), void *env) {
    jmp_buf here, *outer = error->handler;
    error->handler = &here;
    if (!setjmp(here)) body(env);
    error->handler = outer;
    return !error->failed;
}

void error_clear(Error *error) {
    error->failed = false;
    error->loc = NOWHERE;
    error->message[0] = '\0';
}

static bool ends_line(char c) { return c == '\n' || c == '\r'; }

static bool starts_character(char c) { return ((unsigned char)c & 0xc0) != 0x80; }

Position loc_position(Loc loc) {
    size_t mark = loc.source->marks && loc.offset ? (loc.offset - 1) / MARK_BYTES : 0;
    Position at = mark ? loc.source->marks[mark] : (Position){1, 1};
    const char *text = loc.source->text;
    for (size_t i = mark * MARK_BYTES; i < loc.offset; i++) {
        if (text[i] == '\n' && i > 0 && text[i - 1] == '\r') continue;
        if (ends_line(text[i])) at = (Position){at.line + 1, 1};
        if (!ends_line(text[i]) && starts_character(text[i])) at.column++;
    }
    return at;
}

static void quote(char *out, size_t size, Loc loc, const char *label, const char *message) {
    const Source *source = loc.source;
    const char *text = source->text, *place = text + loc.offset, *first = place, *end = place;
    int before = 0;
    while (first > text && !ends_line(first[-1]) && before < EXCERPT_REACH)
        before += starts_character(*--first);
    for (int after = 0; end < text + source->size && !ends_line(*end); end++)
        if (starts_character(*end) && after++ == EXCERPT_REACH) break;

    char indent[EXCERPT_REACH + 1] = "", *next = indent; /* keeps tabs, so that the caret lines up */
    for (const char *c = first; c < place; c++)
        if (starts_character(*c)) *next++ = *c == '\t' ? '\t' : ' ';
    Position at = loc_position(loc);
    snprintf(out, size, "%s:%d:%d: %s: %s\n  %.*s\n  %s^", source->name, at.line, at.column, label, message,
             (int)(end - first), first, indent);
}

void error_format(const Error *error, char *out, size_t size) {
    if (!error->loc.source) {
        snprintf(out, size, "error: %s", error->message);
        return;
    }
    quote(out, size, error->loc, "error", error->message);
    const Caller *caller = error->loc.caller;
    for (int notes = 0; caller && notes < MOST_NOTES; caller = caller->loc.caller, notes++) {
        char message[128];
        size_t used = strlen(out);
        if (used + 2 >= size) return;
        snprintf(message, sizeof message, "in %.100s, called here", caller->function);
        out[used] = '\n';
        quote(out + used + 1, size - used - 1, caller->loc, "note", message);
    }
}
