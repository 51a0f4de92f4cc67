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

/* At the prompt, strncasecmp would follow the locale, and a Turkish I is no capital i. */
static bool starts_with_word(const char *text, const char *word) {
    while (*word && (*text | 32) == *word) text++, word++;
    return !*word;
}

static bool copy_name(const char **at, char **out) {
    static const char *const names[] = {"nan", "infinity", "inf"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (starts_with_word(*at, names[i])) {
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

/* Most numbers are an integer and a power of ten that are both exact in a long double. Their product or
 * quotient then rounds twice, which is wrong only if the first rounding lands midway between two f64s. */
double numeral_value(const char *plain) {
    static const long double tens[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
                                       1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
                                       1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    const char *at = plain + (*plain == '-'), *point = NULL;
    uint64_t digits = 0;
    for (; digits < UINT64_MAX / 10 && (is_digit(*at) || *at == '.'); at++)
        if (*at == '.')
            point = at;
        else
            digits = 10 * digits + (*at - '0');
    bool has_exponent = (*at | 32) == 'e' && strlen(at) < 6;
    long power = (has_exponent ? strtol(at + 1, NULL, 10) : 0) - (point ? at - point - 1 : 0);
    if ((*at && !has_exponent) || labs(power) >= COUNT_OF(tens)) return strtod(plain, NULL);
    long double wide = power < 0 ? digits / tens[-power] : digits * tens[power];
    double nearest = (double)wide;
    long double opposite = wide + (wide - nearest);
    if (opposite != nearest && opposite == (double)opposite) return strtod(plain, NULL);
    return *plain == '-' ? -nearest : nearest;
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
