/* Cuts source text into tokens. The text ends in a NUL, so looking one byte ahead is always safe. */
#include "frontend/syntax/lexer.h"
#include "frontend/syntax/habits.h"

#include <locale.h>
#include <math.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

static const char *const keywords[] = {"assert", "break",  "continue", "else", "fn",  "for",  "foreign",
                                       "if",     "import", "in",       "let",  "var", "while"};

/* A longer symbol comes before any that it starts with. */
static const char *const symbols[] = {
    "(",   ")",   "[",  "]",  "{",  "}",  ",",  ";",  ":",  "**=", "//=", "<<=", ">>=",
    "&&=", "||=", "**", "//", "<<", ">>", "&&", "||", "==", "!=",  "<=",  ">=",  "=>",
    "->",  "+=",  "-=", "*=", "/=", "%=", "@=", "&=", "|=", "^=",  "+",   "-",   "*",
    "/",   "%",   "@",  "&",  "|",  "^",  "<",  ">",  "=",  "!",   "~"};

enum { MAX_NAME = 255, MAX_STRING = 4095 }; /* bytes; each use takes time in proportion */

#define FAIL(lexer, offset, ...)                                                                             \
    error_throw((lexer)->arena->error, (Loc){(lexer)->source, offset}, __VA_ARGS__)

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_'; }
static bool is_line_end(char c) { return c == '\n' || c == '\r'; }
static bool spells(const char *text, size_t size, const char *word) {
    return strlen(word) == size && !memcmp(text, word, size);
}

static const char *rest(const Lexer *lexer) { return lexer->source->text + lexer->at; }
static bool at_end(const Lexer *lexer) { return lexer->at == lexer->source->size; }

static bool skip(Lexer *lexer, const char *any_of) {
    bool found = *rest(lexer) && strchr(any_of, *rest(lexer));
    lexer->at += found;
    return found;
}

const Source *source_new(Arena *arena, const char *name, const char *text, size_t size) {
    if (size > MAX_SOURCE_BYTES)
        error_throw(arena->error, NOWHERE,
                    "%s is too large: the limit for source text is %d MiB; pass data as an argument", name,
                    MAX_SOURCE_BYTES >> 20);
    if (size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3)) text += 3, size -= 3;
    Source *source = NEW(arena, Source, 1);
    *source = (Source){arena_printf(arena, "%s", name), memcpy(NEW(arena, char, size + 1), text, size), size};
    Position *marks = NEW(arena, Position, size / MARK_BYTES + 1);
    source->marks = marks;
    for (size_t k = 0; k <= size / MARK_BYTES; k++) marks[k] = loc_position((Loc){source, k * MARK_BYTES});
    return source;
}

bool type_named(const char *text, size_t size, Type *type) {
    for (*type = 0; (int)*type < TYPE_COUNT; ++*type)
        if (spells(text, size, arr_type_name(*type))) return true;
    return false;
}

/* Takes one UTF-8 character, and gives its code point. */
static uint32_t character(Lexer *lexer) {
    static const uint32_t least[] = {1, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)rest(lexer);
    int more = (bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0), taken = 0;
    uint32_t code = more ? bytes[0] & 0x7f >> (more + 1) : bytes[0];
    while (taken < more && (bytes[taken + 1] & 0xc0) == 0x80) code = code << 6 | (bytes[++taken] & 0x3f);
    bool stray = (bytes[0] & 0xc0) == 0x80 || bytes[0] >= 0xf8, surrogate = code >> 11 == 0xd800 >> 11;
    if (stray || taken < more || code < least[more] || code > 0x10ffff || surrogate)
        FAIL(lexer, lexer->at, "this is not UTF-8 text: it has the byte 0x%02x", bytes[0]);
    lexer->at += (size_t)more + 1;
    return code;
}

/* Skips white space and comments, and tells whether a line ended among them. */
static bool skip_space(Lexer *lexer) {
    for (bool line_ended = false;;) {
        if (skip(lexer, "\r\n"))
            line_ended = true;
        else if (skip(lexer, "#"))
            while (!at_end(lexer) && !is_line_end(*rest(lexer))) character(lexer);
        else if (!skip(lexer, " \t\f"))
            return line_ended;
    }
}

static size_t skip_word(Lexer *lexer) {
    size_t start = lexer->at;
    while (is_letter(*rest(lexer)) || is_digit(*rest(lexer))) lexer->at++;
    return lexer->at - start;
}

static Token word(Lexer *lexer) {
    const char *text = rest(lexer);
    size_t size = skip_word(lexer);
    if (size > MAX_NAME)
        FAIL(lexer, lexer->at - size, "this name is too long: the limit is %d letters", MAX_NAME);
    if (spells(text, size, "true") || spells(text, size, "false"))
        return (Token){TOKEN_NUMBER, .number = {NUMBER_BOOL, .magnitude = *text == 't'}};
    for (int i = 0; i < COUNT_OF(keywords); i++)
        if (spells(text, size, keywords[i])) return (Token){TOKEN_SYMBOL, .text = keywords[i]};
    return (Token){TOKEN_NAME, .text = memcpy(NEW(lexer->arena, char, size + 1), text, size)};
}

/* ---- Numbers */

static int digit_value(char c) {
    return is_digit(c) ? c - '0' : is_letter(c) && c != '_' ? (c | 32) - 'a' + 10 : 99;
}

/* Takes digits, with single underscores between them, and tells whether their value fits. */
static bool digits(Lexer *lexer, int base, uint64_t *value) {
    bool fits = true;
    for (*value = 0; digit_value(*rest(lexer)) < base;) {
        fits &= !ckd_mul(value, *value, base);
        fits &= !ckd_add(value, *value, digit_value(*rest(lexer)));
        lexer->at++;
        if (*rest(lexer) == '_' && digit_value(rest(lexer)[1]) < base) lexer->at++;
    }
    return fits;
}

/* Takes a fraction and an exponent, and tells whether there was either. */
static bool fraction_and_exponent(Lexer *lexer) {
    uint64_t ignored;
    size_t start = lexer->at;
    if (skip(lexer, ".")) digits(lexer, 10, &ignored);
    const char *c = rest(lexer);
    if ((c[0] | 32) == 'e' && (is_digit(c[1]) || ((c[1] == '+' || c[1] == '-') && is_digit(c[2])))) {
        lexer->at++;
        skip(lexer, "+-");
        digits(lexer, 10, &ignored);
    }
    return lexer->at > start;
}

/* Rounds once, to the precision that is wanted, and in the C locale whatever the host has chosen. */
static double decimal_value(Lexer *lexer, size_t start, size_t end, bool single) {
    char *plain = NEW(lexer->arena, char, end - start + 1), *next = plain;
    for (size_t i = start; i < end; i++)
        if (lexer->source->text[i] != '_') *next++ = lexer->source->text[i];
    locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c) FAIL(lexer, start, "out of memory");
    double value = single ? strtof_l(plain, NULL, c) : strtod_l(plain, NULL, c);
    freelocale(c);
    if (isinf(value)) FAIL(lexer, start, "this number does not fit the type %s", single ? "f32" : "f64");
    return value;
}

/* Takes the suffix, which must be one of the `allowed` types. */
static void suffix(Lexer *lexer, Numeral *number, int allowed) {
    size_t start = lexer->at, size = skip_word(lexer);
    const char *text = lexer->source->text + start;
    number->suffixed = size > 0;
    if (size && !(type_named(text, size, &number->type) && type_in(number->type, allowed)))
        FAIL(lexer, start, "'%.*s' is not a type that this number can have", size > 40 ? 40 : (int)size,
             text);
}

static Token number(Lexer *lexer) {
    const int inexact = HALVES | FLOATS | COMPLEXES;
    Numeral n = {.kind = NUMBER_INTEGER};
    size_t start = lexer->at;
    bool hex = rest(lexer)[0] == '0' && (rest(lexer)[1] | 32) == 'x' && digit_value(rest(lexer)[2]) < 16;
    if (hex) lexer->at += 2;
    bool fits = digits(lexer, hex ? 16 : 10, &n.magnitude);
    if (!hex && fraction_and_exponent(lexer)) n.kind = NUMBER_REAL;
    size_t end = lexer->at;
    if (!hex && skip(lexer, "j")) n.kind = NUMBER_IMAGINARY;
    suffix(lexer, &n,
           n.kind == NUMBER_IMAGINARY ? COMPLEXES
           : n.kind == NUMBER_REAL    ? inexact
           : hex                      ? INTEGERS
                                      : INTEGERS | inexact);
    if (n.kind == NUMBER_INTEGER && n.suffixed && type_in(n.type, inexact)) n.kind = NUMBER_REAL;
    if (n.kind != NUMBER_INTEGER)
        n.real = decimal_value(lexer, start, end, n.suffixed && (n.type == ARR_F32 || n.type == ARR_C64));
    else if (!fits)
        FAIL(lexer, start, "this number does not fit any integer type");
    return (Token){TOKEN_NUMBER, .number = n};
}

/* A dot that touches the end of an operand selects a member, as in t.0.1; any other starts a number. */
static Token dot(Lexer *lexer) {
    char before = lexer->at ? rest(lexer)[-1] : ' ';
    if (!is_letter(before) && !is_digit(before) && !strchr(")]}", before)) return number(lexer);
    Token token = {.kind = TOKEN_MEMBER};
    lexer->at++;
    size_t start = lexer->at;
    if (!digits(lexer, 10, &token.number.magnitude) || token.number.magnitude > INT32_MAX)
        FAIL(lexer, start, "no tuple has so many members");
    return token;
}

/* ---- The rest */

static char escape(Lexer *lexer) {
    if (skip(lexer, "n")) return '\n';
    if (skip(lexer, "t")) return '\t';
    if (!skip(lexer, "\"\\")) FAIL(lexer, lexer->at - 1, "unknown escape; there are \\n, \\t, \\\" and \\\\");
    return rest(lexer)[-1];
}

static Token string(Lexer *lexer) {
    size_t start = lexer->at++;
    Text text = {0};
    while (!skip(lexer, "\"")) {
        if (at_end(lexer) || is_line_end(*rest(lexer)))
            FAIL(lexer, start, "this string has no closing quote");
        if (text.size >= MAX_STRING)
            FAIL(lexer, start, "this string is too long: the limit is %d bytes", MAX_STRING);
        const char *from = rest(lexer);
        if (character(lexer) == '\\')
            text_add(lexer->arena, &text, "%c", escape(lexer));
        else
            text_add(lexer->arena, &text, "%.*s", (int)(rest(lexer) - from), from);
    }
    return (Token){TOKEN_STRING, .text = text.chars ? text.chars : ""};
}

/* For a dot that selects no member of a tuple, as in np.sum(x), x.sum() or x[..., 0]. */
static const char *advice_on_dot(Lexer *lexer, size_t dot) {
    const char *text = lexer->source->text;
    if (text[dot + 1] == '.') return "; write a ':' for each whole axis, and range(a, b) for a range";
    size_t first = dot, size = skip_word(lexer);
    while (first > 0 && (is_letter(text[first - 1]) || is_digit(text[first - 1]))) first--;
    const char *owner = arena_printf(lexer->arena, "%.*s", (int)(dot - first), text + first);
    while (is_python_module(owner) && size && skip(lexer, ".")) size = skip_word(lexer);
    if (!size) return "";
    const char *name = arena_printf(lexer->arena, "%.*s", (int)size, rest(lexer) - size);
    const char *habit = advice_on_name(lexer->arena, name);
    if (habit) return habit;
    if (is_python_module(owner))
        return arena_printf(lexer->arena, "; there are no modules, so write just %s", name);
    return arena_printf(lexer->arena, "; there are no methods, so write %s(%s)", name,
                        *owner ? owner : "...");
}

/* Those outside ASCII come from word processors and web pages. */
static const char *advice_on_character(Lexer *lexer, size_t start, uint32_t code) {
    if (code == '.') return advice_on_dot(lexer, start);
    if (code == '\'' || (code >= 0x2018 && code <= 0x201f)) return "; a string has plain double quotes";
    if (code == '\\') return "; a line goes on after an operator, or inside brackets";
    if (code == 0x2212 || (code >= 0x2010 && code <= 0x2015)) return "; write a plain '-'";
    if (code == 0xa0 || code == 0x202f || code == 0x3000 || (code >= 0x2000 && code <= 0x200b))
        return "; write a plain space";
    return code > 127 ? "; outside comments and strings, a program is ASCII" : "";
}

static Token symbol(Lexer *lexer) {
    for (int i = 0; i < COUNT_OF(symbols); i++) {
        size_t size = strlen(symbols[i]);
        if (strncmp(rest(lexer), symbols[i], size) != 0) continue;
        lexer->at += size;
        return (Token){TOKEN_SYMBOL, .text = symbols[i]};
    }
    size_t start = lexer->at;
    uint32_t code = character(lexer);
    const char *advice = advice_on_character(lexer, start, code);
    if (code > ' ' && code < 127) FAIL(lexer, start, "unexpected character '%c'%s", (char)code, advice);
    FAIL(lexer, start, "unexpected character U+%04X%s", code, advice);
}

static Token any_token(Lexer *lexer) {
    const char *c = rest(lexer);
    if (at_end(lexer)) return (Token){.kind = TOKEN_END};
    if (is_letter(*c)) return word(lexer);
    if (is_digit(*c)) return number(lexer);
    if (*c == '.' && is_digit(c[1])) return dot(lexer);
    return *c == '"' ? string(lexer) : symbol(lexer);
}

Token lex(Lexer *lexer) {
    size_t last_end = lexer->at;
    bool starts_line = skip_space(lexer);
    size_t start = lexer->at;
    Token token = any_token(lexer);
    token.starts_line = starts_line;
    token.start = token.kind == TOKEN_END ? last_end : start; /* a caret is best just after the last token */
    token.end = lexer->at;
    return token;
}
