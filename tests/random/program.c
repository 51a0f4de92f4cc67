/* Chooses a program's sizes and parameters, and strings its statements together. */
#include "tests/random/program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAMED_SIZES = 3, MOST_RANK = 4 };

/* SplitMix64. */
int random_below(Program *p, int limit) {
    uint64_t x = p->state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return (int)((x ^ x >> 31) % (uint64_t)limit);
}

#define ONE_OF(p, ...) ((int[]){__VA_ARGS__})[random_below(p, COUNT_OF(((int[]){__VA_ARGS__})))]

Type random_type(Program *p) {
    if (random_below(p, 3)) return ONE_OF(p, ARR_I32, ARR_I32, ARR_I64, ARR_I64, ARR_U32, ARR_F32, ARR_F32);
    return (Type)random_below(p, ARR_F64 + 1);
}

/* ---- Parameters */

/* The extents that a parameter may have: three that the arguments settle, and two constants. */
static const char *const extent_names[] = {"n", "m", "k", "2", "3"};
typedef int64_t Extents[SIZES][COUNT_OF(extent_names)];

static int near_power_of_two(Program *p, int lowest, int highest) {
    int power = 1 << (lowest + random_below(p, highest - lowest + 1));
    return power + ONE_OF(p, -1, 0, 1);
}

static void choose_extents(Program *p, Extents extents) {
    int large = random_below(p, NAMED_SIZES), lowest = random_below(p, 4) ? 1 : 0;
    for (int k = 0; k < NAMED_SIZES; k++) {
        extents[0][k] = lowest + ONE_OF(p, 0, 0, 1, 2, 4, 7);
        extents[1][k] = random_below(p, 3) ? near_power_of_two(p, 4, 8) : ONE_OF(p, 1, 2, 4, 5, 12);
        extents[2][k] = ONE_OF(p, 1, 2, 3, 4, 8, 33);
    }
    extents[2][large] =
        random_below(p, 2) ? near_power_of_two(p, 9, 13) : ONE_OF(p, 10000, 20011, 32769, 70001);
    if (p->on_grid) {
        extents[2][0] = ONE_OF(p, 64, 67, 80);
        extents[2][1] = ONE_OF(p, 256, 259, 272, 372, 1008);
    }
    for (int k = 0; p->aim && k < NAMED_SIZES; k++) {
        extents[0][k] = ONE_OF(p, 1, 2, 5);
        extents[1][k] = near_power_of_two(p, 3, 5);
        extents[2][k] = (p->aim->extents[k] ? p->aim->extents[k] : 2) + ONE_OF(p, 0, 0, 0, 1);
    }
    for (int size = 0; size < SIZES; size++) extents[size][3] = 2, extents[size][4] = 3;
    if (p->size_count == 1) memmove(extents[0], extents[ONE_OF(p, 0, 0, 0, 1, 1, 1, 1, 2)], sizeof *extents);
}

static bool choose_shape(Program *p, Extents extents, int rank, int *shape) {
    for (int axis = 0; axis < rank; axis++) shape[axis] = ONE_OF(p, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4);
    if (p->on_grid && rank == 2 && random_below(p, 8)) shape[0] = 0, shape[1] = 1;
    for (int size = 0; size < p->size_count; size++) {
        int64_t count = 1;
        for (int axis = 0; axis < rank; axis++) count *= extents[size][shape[axis]];
        if (count > MOST_ELEMENTS / 2) return false;
    }
    return true;
}

static const char *argument_text(Program *p, Type type, const int64_t *extents, int rank, const int *shape) {
    Text list = {""};
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        text_add(p->arena, &list, "%s%" PRId64, axis ? ", " : "", extents[shape[axis]]);
        count *= extents[shape[axis]];
    }
    int modulus = type == ARR_BOOL ? 2 : type_in(type, INTEGERS) ? ONE_OF(p, 5, 17, 101, 65521) : 17;
    int start = 100 + random_below(p, 1000), middle = type_in(type, BOOLS | UNSIGNED) ? 0 : modulus / 2;
    const char *name = arr_type_name(type);
    if (!rank) return arena_printf(p->arena, "%s(%di64)", name, start % modulus - middle);
    return arena_printf(p->arena,
                        "%s(reshape(range(%d, %" PRId64 ") ** 2 * 7919 %% 100003 %% %d - %d, [%s]))", name,
                        start, start + count, modulus, middle, list.chars);
}

static void declare_parameter(Program *p, Extents extents, Type type, int rank, const int *shape) {
    Text text = {0};
    text_add(p->arena, &text, "%s", arr_type_name(type));
    for (int axis = 0; axis < rank; axis++)
        text_add(p->arena, &text, "%s%s%s", axis ? ", " : "[", extent_names[shape[axis]],
                 axis + 1 < rank ? "" : "]");

    Binding *value = &p->values[p->count];
    *value = (Binding){text.chars, .needs = VALUE(p->count), .small = true};
    for (int size = 0; size < p->size_count; size++) {
        value->arguments[size] = argument_text(p, type, extents[size], rank, shape);
        value->tensors[size] = reference_evaluate(p->arena, value->arguments[size], NULL);
    }
    p->parameter_count = ++p->count;
}

static void add_parameter(Program *p, Extents extents, int rank) {
    int shape[MOST_RANK];
    while (!choose_shape(p, extents, rank, shape)) continue;
    declare_parameter(p, extents, random_type(p), rank, shape);
}

static void add_aimed_parameter(Program *p, Extents extents) {
    int rank = 0;
    while (rank < NAMED_SIZES && p->aim->extents[rank]) rank++;
    declare_parameter(p, extents, ONE_OF(p, ARR_I32, ARR_I32, ARR_U32, ARR_I64), rank,
                      (const int[]){0, 1, 2});
}

/* ---- Statements */

static bool is_small(const Tensor *tensor) {
    for (int64_t i = 0; is_inexact(tensor->type) && i < tensor_size(tensor); i++) {
        long double x = tensor_get(tensor, i).real;
        if (!(fabsl(x) <= 16 && x == floorl(x))) return false;
    }
    return true;
}

typedef struct Statement {
    Program *program;
    Binding *value;
    ValueSet named;
} Statement;

static void evaluate_alone(void *statement) {
    Statement *s = statement;
    Program *p = s->program;
    const char *names[MOST_VALUES];
    Tensors arguments = {0};
    for (int k = 0; k < p->count; k++)
        if (s->named & VALUE(k)) {
            names[arguments.count] = arena_printf(p->arena, "v%d", k);
            PUSH(p->arena, arguments, p->values[k].tensors[p->size]);
        }
    const Module *module = module_of_expression(p->arena, s->value->text, names, arguments.count);
    s->value->tensors[p->size] =
        *reference_call(p->arena, reference_entry(p->arena, module, "eval"), arguments).items;
}

/* Takes a failure that a rule means to have as the expected outcome, and throws any other. */
static const char *accept_failure(Error *error, bool may_fail) {
    const char *word = strstr(error->message, "zero") ? "zero" : "bounds";
    if (!may_fail || !strstr(error->message, word)) error_throw(error, NOWHERE, "a statement failed");
    error_clear(error);
    return word;
}

/* Tells whether the value, and all on the way to it, is small enough at the size in hand. */
static bool work_out(Statement *s, bool may_fail) {
    Program *p = s->program;
    Error *error = p->arena->error;
    if (!error_catch(error, evaluate_alone, s)) {
        if (strstr(error->message, TOO_LARGE)) return error_clear(error), false;
        s->value->errors[p->size] = accept_failure(error, may_fail);
    }
    const Tensor *tensor = &s->value->tensors[p->size];
    s->value->small &= is_small(tensor);
    return tensor->rank <= MOST_RANK && tensor_size(tensor) <= MOST_ELEMENTS;
}

/* Takes the statement back if it is too large. */
static void add_statement(Program *p, bool may_fail) {
    Statement s = {p, &p->values[p->count]};
    *s.value = (Binding){random_statement(p, may_fail, &s.named), .needs = VALUE(p->count), .small = true};
    for (int k = 0; k < p->count; k++)
        if (s.named & VALUE(k)) s.value->needs |= p->values[k].needs;
    p->results = VALUE(p->count++);
    bool fits = true;
    for (p->size = 0; fits && p->size < p->size_count; p->size++) fits = work_out(&s, may_fail);
    if (!fits) p->count--;
}

/* All that nothing else uses, and a few that are shared. */
static void choose_results(Program *p) {
    ValueSet used = p->results = 0;
    for (int k = p->count - 1; k >= p->parameter_count; k--) {
        if (!(used & VALUE(k)) || !random_below(p, 8)) p->results |= VALUE(k);
        used |= p->values[k].needs;
    }
}

void program_generate(Program *p, Arena *arena, uint64_t seed, bool brief) {
    *p = (Program){.arena = arena, .state = seed, .size_count = brief ? 1 : SIZES, .on_grid = seed % 5 == 0};
    if (!brief && seed % AIM_PERIOD == 0) p->aim = &aims[seed / AIM_PERIOD % (uint64_t)aim_count];
    Extents extents;
    choose_extents(p, extents);
    add_parameter(p, extents, 0);
    add_parameter(p, extents, 1);
    for (int more = ONE_OF(p, 1, 2, 3); more > 0; more--) add_parameter(p, extents, ONE_OF(p, 1, 2, 2, 2, 3));
    if (p->aim) add_aimed_parameter(p, extents);
    int count = p->count + (brief || p->aim ? ONE_OF(p, 1, 2, 3) : ONE_OF(p, 2, 3, 4, 6, 9));
    while (p->count < count) add_statement(p, false);
    if (!random_below(p, 8)) add_statement(p, true);
    choose_results(p);
}

const char *program_text(const Program *p, ValueSet results) {
    ValueSet needed = 0;
    for (int k = 0; k < p->count; k++) needed |= results & VALUE(k) ? p->values[k].needs : 0;
    Text text = {0}, list = {""};
    for (int k = 0; k < p->parameter_count; k++)
        text_add(p->arena, &text, "%sv%d: %s", k ? ", " : "fn main(", k, p->values[k].text);
    text_add(p->arena, &text, ") {\n");
    for (int k = p->parameter_count; k < p->count; k++) {
        if (needed & VALUE(k)) text_add(p->arena, &text, "  let v%d = %s\n", k, p->values[k].text);
        if (results & VALUE(k)) text_add(p->arena, &list, "%sv%d", list.size ? ", " : "", k);
    }
    text_add(p->arena, &text, results & (results - 1) ? "  (%s)\n}\n" : "  %s\n}\n", list.chars);
    return text.chars;
}

const char *program_error(const Program *p, ValueSet results, int size) {
    return results & VALUE(p->count - 1) ? p->values[p->count - 1].errors[size] : NULL;
}
