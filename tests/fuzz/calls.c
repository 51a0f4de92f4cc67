/* Sequences of calls to the C API, right and wrong: building a graph, and then compiling it and running it.
 */
#include "fuzz.h"

#include <arr/arr.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define ANY(array) (array)[next(f) % COUNT_OF(array)]

enum { KEPT = 16, MOST_DEPTH = 4, MOST_PARAMETERS = 4, RUN_ONE_IN = 16, SIDE = 3 };

typedef struct Fuzz {
    const uint8_t *next, *end;
    arr_val values[KEPT]; /* the latest */
    unsigned count;
    int depth;
    bool may_be_endless;
} Fuzz;

static const char *const names[] = {
    "+",       "-",       "*",         "/",       "//",       "%",       "@",           "<",
    "==",      "&&",      "&",         "<<",      "f32",      "i8",      "c64",         "bool",
    "None",    "wrap",    "n",         "abs",     "sqrt",     "min",     "max",         "where",
    "shape",   "len",     "range",     "fill",    "generate", "reshape", "transpose",   "map",
    "zipWith", "fold",    "scan",      "sum",     "cumsum",   "mean",    "argmax",      "filter",
    "permute", "scatter", "histogram", "stencil", "sort",     "argsort", "concat",      "stack",
    "reverse", "roll",    "pad",       "windows", "foldSeg",  "scanSeg", "fft",         "irfft",
    "toSeq",   "fromSeq", "mapSeq",    "foldSeq", "scanSeq",  "uniform", "materialize", "unknown",
    "",        NULL};
static const char *const types[] = {
    "i64",          "bool",    "f32[n]",     "i32[n]",   "f64[n, n]", "u8[3, n]", "c64[n]",
    "f16[n, 3, n]", "bool[n]", "seq f32[n]", "(i8, i8)", "f32[",      NULL};
static const char *const keywords[] = {"axis", "keepdims", "where", "axes", "", NULL};
static const char *const expressions[] = {
    "(a, b) => a + b", "w => w[-1] + w[1]", "[2, 3]", "i => i > 0", "(1, 2.5)", "n // 2", "(", NULL};
static const char *const operations[] = {NULL, "+", "*", "min", "?"};

static unsigned next(Fuzz *f) { return f->next < f->end ? *f->next++ : 0; }
static arr_val earlier(Fuzz *f) { return f->values[(f->count - 1 - next(f)) % KEPT]; }
static void keep(Fuzz *f, arr_val value) { f->values[f->count++ % KEPT] = value; }

static arr_list some(Fuzz *f, arr_val items[4]) {
    arr_list list = {items, (int)(next(f) % 5)};
    for (int i = 0; i < list.count; i++) items[i] = earlier(f);
    return list;
}

static arr_val call(arr_graph *g, Fuzz *f);

/* What it makes stays among the values, so that some are used where they mean nothing. */
static arr_val body(arr_graph *g, Fuzz *f, const arr_val *arguments, int count) {
    for (int i = 0; i < count; i++) keep(f, arguments[i]);
    f->depth++;
    for (unsigned calls = f->depth < MOST_DEPTH ? next(f) % 4 : 0; calls; calls--) keep(f, call(g, f));
    f->depth--;
    return earlier(f);
}

static arr_val of_none(arr_graph *g, const arr_val *v, void *f) { return body(g, f, v, 0); }
static arr_val of_one(arr_graph *g, const arr_val *v, void *f) { return body(g, f, v, 1); }
static arr_val of_two(arr_graph *g, const arr_val *v, void *f) { return body(g, f, v, 2); }

static arr_val call(arr_graph *g, Fuzz *f) {
    static const int64_t zeros[2 * SIDE * SIDE];
    arr_val a = earlier(f), items[4];
    unsigned choice = next(f);
    switch (choice % 24) {
    case 0: return arr_int(g, (int)(next(f) % 8) - 2);
    case 1: return choice & 32 ? arr_float(g, next(f) / 4.) : arr_complex(g, 1, next(f));
    case 2: return arr_bool(g, choice & 32);
    case 3:
        return arr_constant(g, (arr_type)(next(f) % 17), (int)(choice / 24 % 4) - 1,
                            (int64_t[]){SIDE, (int)(next(f) % 4) - 1}, zeros);
    case 4: return arr_name(g, ANY(names));
    case 5: return arr_expr(g, ANY(expressions));
    case 6: return arr_lambda(g, 1, of_one, f);
    case 7: return arr_lambda(g, 2, of_two, f);
    case 8: return arr_apply(g, a, some(f, items));
    case 9: return arr_named(g, ANY(keywords), a);
    case 10: return arr_tuple(g, some(f, items));
    case 11: return arr_member(g, a, (int)(next(f) % 4) - 1);
    case 12: return arr_array_of(g, some(f, items));
    case 13:
        return arr_slice(g, choice & 32 ? a : NULL, choice & 64 ? earlier(f) : NULL,
                         choice & 128 ? earlier(f) : NULL);
    case 14: return arr_index(g, a, some(f, items));
    case 15: return arr_update(g, a, some(f, items), ANY(operations), earlier(f));
    case 16: return arr_if(g, a, of_none, of_none, f);
    case 17: return arr_for(g, a, earlier(f), of_two, f);
    case 18: return f->may_be_endless = true, arr_while(g, a, of_one, of_one, f);
    case 19: return choice & 32 ? arr_break(g, a) : (arr_assert(g, a, ANY(keywords)), a);
    case 20: return arr_describe(g, a), arr_rank(g, a), arr_cast(g, (arr_type)(next(f) % 17), a);
    default: return arr_call(g, ANY(names), some(f, items));
    }
}

/* Of zeros, and mostly as the parameter wants it. */
static arr_array *argument_for(arr_context *context, const arr_parameter *parameter, Fuzz *f) {
    int64_t shape[] = {SIDE, SIDE, SIDE};
    if (next(f) % 8 == 1) shape[next(f) % 3] = (int)(next(f) % 4) - 1;
    return arr_array_new(context, next(f) % 8 == 1 ? (arr_type)(next(f) % 17) : parameter->type,
                         parameter->rank, shape, NULL);
}

static void run(arr_context *context, arr_program *program, Fuzz *f) {
    arr_array *arguments[MOST_PARAMETERS], *results[KEPT] = {0};
    int count = arr_program_parameter_count(program), room = arr_program_check(program, NULL, 0);
    if (room < 0 || room > KEPT) return;
    for (int i = 0; i < count; i++)
        arguments[i] = argument_for(context, arr_program_parameter(program, i), f);
    bool ran = arr_run(program, arguments, count, results, room);
    expect_no_internal_error(arr_error_message(context));
    if (ran)
        arr_run_into(program, arguments, count, next(f) % 2 ? arguments : results,
                     room < count ? room : count);
    for (int i = 0; i < count; i++) arr_array_free(arguments[i]);
    for (int i = 0; i < room; i++) arr_array_free(results[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Fuzz fuzz = {data, data + size}, *f = &fuzz;
    arr_graph *g = arr_graph_new();
    for (int i = 0; i < KEPT; i++) keep(f, arr_int(g, i % SIDE));
    for (int i = 0, count = (int)(next(f) % (MOST_PARAMETERS + 1)); i < count; i++)
        keep(f, arr_param(g, (char[]){(char)('a' + i), '\0'}, ANY(types)));
    for (unsigned calls = next(f) % 32; calls; calls--) keep(f, call(g, f));

    arr_context *context = arr_context_new("cpu");
    arr_context_set_memory(context, 1 << 20);
    arr_program *program = arr_compile(context, g, earlier(f));
    expect_no_internal_error(arr_graph_error(g));
    arr_graph_free(g);
    if (program && !f->may_be_endless && size % RUN_ONE_IN == 0) run(context, program, f);
    arr_context_free(context);
    arr_program_free(program);
    return 0;
}
