/* Prints numbers in their shortest form, and arrays of them. */
#include "frontend/formats/literal.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Numbers */

typedef struct FloatFormat {
    int precision, min_exponent, digits; /* this many decimal digits always read back */
    int safe; /* a normal number that reads back from fewer digits than this shows them at this many too */
} FloatFormat;

static FloatFormat float_format(arr_type type) {
    if (type == ARR_F16) return (FloatFormat){11, -14, 5, 3};
    if (type == ARR_BF16) return (FloatFormat){8, -126, 4, 2};
    if (type == ARR_F32 || type == ARR_C64) return (FloatFormat){24, -126, 9, 6};
    return (FloatFormat){53, -1022, 17, 15};
}

/* As a literal is read: to an f64, and from there to the nearest value of the format. */
static double read_back(const char *text, FloatFormat format) {
    double x = strtod(text, NULL);
    if (format.precision == DBL_MANT_DIG) return x;
    int exponent = ilogb(x) > format.min_exponent ? ilogb(x) : format.min_exponent;
    int unit = exponent - format.precision + 1;
    return ldexp(nearbyint(ldexp(x, -unit)), unit);
}

/* The digits of a finite x >= 0, with the point after the first. Gives the power of ten. */
static int shortest_digits(double x, FloatFormat format, char *digits) {
    char text[32];
    for (int count = ilogb(x) < format.min_exponent ? 1 : format.safe;; count++) {
        snprintf(text, sizeof text, "%.*e", count - 1, x);
        if (count == format.digits || read_back(text, format) == x) break;
    }
    const char *first = digits;
    const char *at = text;
    for (; *at != 'e'; at++)
        if (isdigit((unsigned char)*at)) *digits++ = *at;
    while (digits > first + 1 && digits[-1] == '0') digits--;
    *digits = 0;
    return (int)strtol(at + 1, NULL, 10);
}

static char *put_real(char *out, double x, arr_type type) {
    static const char zeros[] = "0000000000000000";
    if (isnan(x)) return stpcpy(out, "nan");
    if (signbit(x)) *out++ = '-';
    if (isinf(x)) return stpcpy(out, "inf");
    char digits[20] = "";
    int power = shortest_digits(fabs(x), float_format(type), digits), count = (int)strlen(digits);
    if (power < -4 || power >= 16)
        return out + sprintf(out, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1, power);
    if (power < 0) return out + sprintf(out, "0.%.*s%s", -power - 1, zeros, digits);
    if (count <= power + 1) return out + sprintf(out, "%s%.*s.0", digits, power + 1 - count, zeros);
    return out + sprintf(out, "%.*s.%s", power + 1, digits, digits + power + 1);
}

/* Whether a part comes through the addition in `1.0+2.0j` as it is. */
static bool is_plain(double part) { return isfinite(part) && (part != 0 || !signbit(part)); }

static void put_complex(char *out, double real, double imag, arr_type type) {
    bool sum = is_plain(real) && is_plain(imag);
    out = put_real(stpcpy(out, sum ? "" : "complex("), real, type);
    out = put_real(stpcpy(out, !sum ? ", " : imag < 0 ? "" : "+"), imag, type);
    stpcpy(out, sum ? "j" : ")");
}

Word literal_word(arr_type type, Number x) {
    Word word;
    if (type == ARR_BOOL)
        stpcpy(word.text, x.real != 0 ? "true" : "false");
    else if (is_complex(type))
        put_complex(word.text, (double)x.real, (double)x.imag, type);
    else if (is_inexact(type))
        put_real(word.text, (double)x.real, type);
    else
        sprintf(word.text, "%s%" PRIu64, x.real < 0 ? "-" : "", (uint64_t)fabsl(x.real));
    return word;
}

/* ---- Arrays */

enum { MOST_SHOWN = 1000, EDGE = 3 };

typedef struct Printer {
    FILE *file; /* NULL to find `width` and print nothing */
    const Tensor *tensor;
    int columns; /* 0 for one line */
    bool shortened;
    int width; /* of the widest number */
} Printer;

static void put(const Printer *p, const char *text, int width) {
    if (p->file) fprintf(p->file, "%*s", width, text);
}

/* What comes between two items along `axis`, after `shown` of them. */
static void separate(const Printer *p, int axis, int shown) {
    int inner = p->tensor->rank - 1 - axis, in_line = (p->columns - 2 * p->tensor->rank) / (p->width + 2);
    if (!p->columns || (inner == 0 && in_line > 0 && shown % in_line != 0)) {
        put(p, ", ", 0);
        return;
    }
    put(p, inner > 1 ? ",\n\n" : ",\n", 0);
    put(p, "", axis + 1);
}

/* Prints item number `index` of those that the axes before `axis` select. */
static void print_item(Printer *p, int axis, int64_t index) {
    if (axis == p->tensor->rank) {
        Word word = literal_word(p->tensor->type, tensor_get(p->tensor, index));
        if (!p->file && (int)strlen(word.text) > p->width) p->width = (int)strlen(word.text);
        put(p, word.text, p->width);
        return;
    }
    int64_t extent = p->tensor->shape[axis];
    put(p, "[", 0);
    for (int64_t i = 0, shown = 0; i < extent; i++, shown++) {
        if (i > 0) separate(p, axis, (int)shown);
        if (p->shortened && i == EDGE && extent > 2 * EDGE + 1) {
            put(p, "...", 0);
            i = extent - EDGE - 1;
        } else {
            print_item(p, axis + 1, index * extent + i);
        }
    }
    put(p, "]", 0);
}

static void print_tensor(Printer *p) {
    const Tensor *t = p->tensor;
    if (t->rank > 1 && tensor_size(t) == 0) { /* brackets alone would lose the shape */
        Tensor shape = {ARR_I64, 1, {t->rank}, t->shape};
        put(p, "fill(", 0);
        print_item(&(Printer){.file = p->file, .tensor = &shape}, 0, 0);
        fprintf(p->file, ", %s)", literal_word(t->type, (Number){0}).text);
    } else {
        print_item(p, 0, 0);
    }
    put(p, "\n", 0);
}

void literal_print(FILE *file, const Tensor *tensor) {
    print_tensor(&(Printer){.file = file, .tensor = tensor});
}

void literal_display(FILE *file, const Tensor *tensor, int columns) {
    Printer p = {.tensor = tensor, .columns = columns, .shortened = tensor_size(tensor) > MOST_SHOWN};
    if (tensor_size(tensor) > 0) print_item(&p, 0, 0);
    p.file = file;
    print_tensor(&p);
}
