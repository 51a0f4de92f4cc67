/* Tells numbers from words, and reads them. The command never sets a locale for numbers. */
#include "frontend/formats/numeral.h"
#include "frontend/formats/rows.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

static const char MINUS_SIGN[] = "\u2212", FIXED_SPACE[] = "\u00a0", THIN_SPACE[] = "\u202f";

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool skip(const char **at, const char *token) {
    if (**at != *token || strncmp(*at, token, strlen(token)) != 0) return false;
    *at += strlen(token);
    return true;
}

static void skip_padding(const char **at) {
    while (skip(at, " ") || skip(at, FIXED_SPACE)) continue;
}

static int copy_digits(const char **at, char **out) {
    const char *from = *at;
    char *to = *out;
    while (is_digit(*from)) *to++ = *from++;
    int count = (int)(from - *at);
    *at = from, *out = to;
    return count;
}

static bool skip_grouping(const char **at, char mark, bool spaced) {
    const char *next = *at;
    bool found = skip(&next, mark == '.' ? "," : ".") || skip(&next, "'") || skip(&next, "\u2019") ||
                 skip(&next, FIXED_SPACE) || skip(&next, THIN_SPACE) || (spaced && skip(&next, " "));
    if (!found || !is_digit(*next)) return false;
    *at = next;
    return true;
}

static bool copy_magnitude(const char **at, char **out, char mark, bool spaced) {
    bool may_group = **at != '0';
    int whole = copy_digits(at, out), fraction = 0;
    while (**at && **at != mark && may_group && whole >= 1 && whole <= 3 && skip_grouping(at, mark, spaced))
        if (copy_digits(at, out) != 3) return false;
    if (**at == mark) {
        ++*at, *(*out)++ = '.';
        fraction = copy_digits(at, out);
        if (mark == ',' && !(whole && fraction)) return false; /* that comma is a separator */
    }
    if (!whole && !fraction) return false;
    if (**at != 'e' && **at != 'E') return true;
    *(*out)++ = *(*at)++;
    if (**at == '-' || **at == '+') *(*out)++ = *(*at)++;
    return copy_digits(at, out);
}

static bool copy_name(const char **at, char **out) {
    static const char *const names[] = {"nan", "infinity", "inf"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strncasecmp(*at, names[i], strlen(names[i])) == 0) {
            *at += strlen(names[i]), *out = stpcpy(*out, names[i]);
            return true;
        }
    return false;
}

bool numeral_spell(const char *cell, size_t size, char mark, bool spaced, char plain[NUMERAL_SIZE]) {
    if (size >= NUMERAL_SIZE) return false;
    const char *at = cell;
    skip_padding(&at);
    if (skip(&at, "-") || skip(&at, MINUS_SIGN))
        *plain++ = '-';
    else
        skip(&at, "+");
    if (!(*at > '9' ? copy_name(&at, &plain) : copy_magnitude(&at, &plain, mark, spaced))) return false;
    skip_padding(&at);
    *plain = 0;
    return at == cell + size;
}

/* Most numbers are an integer over a power of ten that are both exact in f64, so one division rounds right.
 */
double numeral_value(const char *plain) {
    static const double tens[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *at = plain + (*plain == '-'), *point = NULL;
    int64_t digits = 0;
    for (int count = 0; count < COUNT_OF(tens) - 1 && (is_digit(*at) || *at == '.'); at++)
        if (*at == '.')
            point = at;
        else
            digits = 10 * digits + (*at - '0'), count++;
    if (*at) return strtod(plain, NULL);
    double magnitude = (double)digits / tens[point ? at - point - 1 : 0];
    return *plain == '-' ? -magnitude : magnitude;
}

bool numeral_is_missing(const char *cell) {
    static const char *const words[] = {"NA",   "N/A",  "n/a", "na", "<NA>", "null",
                                        "NULL", "None", "-",   "--", "?",    "."};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (strcmp(cell, words[i]) == 0) return true;
    return is_failed_formula(cell, strlen(cell));
}

/* Whether a digit comes before any letter. Outside ASCII, all but these signs count as letters. */
static bool starts_as_amount(const char *at) {
    while (skip(&at, "€") || skip(&at, "£") || skip(&at, "¥") || skip(&at, "–") || skip(&at, MINUS_SIGN) ||
           skip(&at, FIXED_SPACE) || ((ispunct((unsigned char)*at) || *at == ' ') && at++))
        continue;
    return is_digit(*at) || (strncmp(at, "０", 3) >= 0 && strncmp(at, "９", 3) <= 0);
}

Look numeral_look(const char *cell, size_t size, bool spaced) {
    char plain[NUMERAL_SIZE];
    if (!size) return LOOK_EMPTY;
    if (numeral_spell(cell, size, '.', spaced, plain) || numeral_spell(cell, size, ',', spaced, plain))
        return LOOK_NUMBER;
    if (numeral_is_missing(cell) || strcasecmp(cell, "true") == 0 || strcasecmp(cell, "false") == 0)
        return LOOK_DAMAGED;
    return starts_as_amount(cell) ? LOOK_DAMAGED : LOOK_WORD;
}
