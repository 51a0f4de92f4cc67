/* The words that a NumPy user's fingers type, and their equivalents. */
#include "frontend/syntax/habits.h"

#include <string.h>

typedef struct Habit {
    const char *words, *instead; /* the words have spaces between them */
} Habit;

static const Habit names[] = {
    {"zeros zeros_like empty empty_like", "fill(shape, 0.0)"},
    {"ones ones_like", "fill(shape, 1.0)"},
    {"full full_like", "fill(shape, value)"},
    {"array asarray tensor", "the literal alone, as in [[1, 2], [3, 4]]"},
    {"arange", "range"},
    {"identity", "eye"},
    {"fromfunction meshgrid mgrid indices", "generate([m, n], (i, j) => ...)"},
    {"rand random", "uniform(seed, shape)"},
    {"randn", "normal(seed, shape)"},
    {"maximum amax", "max"},
    {"minimum amin", "min"},
    {"clip", "clamp"},
    {"absolute fabs", "abs"},
    {"pow power square", "x ** y"},
    {"mod remainder", "x % y"},
    {"matmul", "a @ b"},
    {"outer", "a[:, None] * b"},
    {"diff", "a[1:] - a[:-1]"},
    {"var", "variance(x)"},
    {"average", "mean"},
    {"count_nonzero", "sum(a != 0)"},
    {"bincount", "histogram"},
    {"reduce", "fold"},
    {"accumulate", "scan"},
    {"convolve correlate", "stencil"},
    {"arcsin", "asin"},
    {"arccos", "acos"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"ln", "log"},
    {"e", "exp(1)"},
    {"fft2", "fftn"},
    {"ifft2", "ifftn"},
    {"concatenate append hstack vstack cat", "concat((a, b), axis=0)"},
    {"ravel", "flatten"},
    {"flip flipud fliplr reversed", "reverse(a, axis=0)"},
    {"sorted", "sort"},
    {"T swapaxes moveaxis", "transpose(x)"},
    {"broadcast_to tile", "broadcast"},
    {"newaxis expand_dims unsqueeze", "None, as in x[:, None]"},
    {"ndim", "len(shape(x))"},
    {"dtype", "typeof(x)"},
    {"astype", "the type's name, as in f32(x)"},
    {"copy", "the array itself: assigning never changes another"},
    {"print", "the value last in the function: results are printed"},
    {"load loadtxt genfromtxt open imread", "a parameter, and give the file on the command line"},
    {"int int64 long", "i64"},
    {"int32", "i32"},
    {"int16", "i16"},
    {"int8", "i8"},
    {"uint64", "u64"},
    {"uint32", "u32"},
    {"uint16", "u16"},
    {"uint8", "u8"},
    {"float float64 double", "f64"},
    {"float32", "f32"},
    {"float16", "f16"},
    {"bfloat16", "bf16"},
    {"complex64", "c64"},
    {"complex128", "c128"},
    {"True", "true"},
    {"False", "false"},
};

static const Habit keywords[] = {
    {"def function func", "fn name(x) = ... or fn name(x) { ... }"},
    {"lambda", "x => ..."},
    {"return", "the value alone: a block gives its last expression"},
    {"and", "&&"},
    {"or", "||"},
    {"not", "!"},
    {"elif", "else if"},
    {"const", "let"},
};

static const Habit parameters[] = {
    {"dim dims axes", "axis"}, {"axis", "axes"}, {"size", "shape"}, {"num", "n"}, {"reverse", "descending"}};

static const char *find(const Habit *habits, int count, const char *word) {
    for (int i = 0; i < count; i++)
        for (const char *at = habits[i].words; *at; at += *at == ' ') {
            size_t size = strcspn(at, " ");
            if (strncmp(at, word, size) == 0 && !word[size]) return habits[i].instead;
            at += size;
        }
    return NULL;
}

const char *advice_on_keyword(Arena *arena, const char *word) {
    const char *instead = find(keywords, COUNT_OF(keywords), word);
    return instead ? arena_printf(arena, "; for '%s', write %s", word, instead) : NULL;
}

const char *advice_on_name(Arena *arena, const char *name) {
    const char *instead = find(names, COUNT_OF(names), name);
    return instead ? arena_printf(arena, "; write %s", instead) : advice_on_keyword(arena, name);
}

const char *advice_on_parameter(const char *name) { return find(parameters, COUNT_OF(parameters), name); }

bool is_python_module(const char *name) { return find(&(Habit){"np numpy jnp cp torch math", ""}, 1, name); }
