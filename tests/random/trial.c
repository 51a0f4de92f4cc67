/* One program's runs: interpreted, fused, unfused and with strided arguments. */
#include "tests/random/trial.h"

#include "frontend/formats/literal.h"
#include "runtime/executor.h"
#include "tests/random/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_BUDGET = 16 << 10 }; /* of odd seeds, so that sequences take several chunks */

typedef enum Mode { INTERPRETED, FUSED, UNFUSED, STRIDED } Mode;
static const char *const mode_names[] = {"interpreted", "fused", "unfused", "with strided arguments"};

typedef struct Trial {
    Campaign campaign;
    uint64_t seed;
    Arena arena;
    Program program;

    /* The run in hand, and what it must free. */
    Mode mode;
    int size;
    ValueSet results;
    arr_program *compiled;
    LIST(arr_array *) arrays;
} Trial;

[[noreturn]] static void device_failed(Trial *t) {
    error_throw(t->arena.error, NOWHERE, "%s", arr_error_message(t->campaign.context));
}

static arr_array *keep(Trial *t, arr_array *array) {
    if (!array) device_failed(t);
    PUSH(&t->arena, t->arrays, array);
    return array;
}

/* ---- Arguments */

/* Axes in any order and either direction, with gaps. Gives the elements that they span. */
static int64_t choose_strides(Program *p, const Tensor *tensor, int64_t *strides, int64_t *first) {
    int64_t span = 1 + random_below(p, 2);
    for (int k = 0, start = random_below(p, 3); k < tensor->rank; k++) {
        int axis = (start + k) % tensor->rank;
        bool backwards = tensor->shape[axis] && !random_below(p, 3);
        strides[axis] = backwards ? -span : span;
        if (backwards) *first += span * (tensor->shape[axis] - 1);
        span = span * tensor->shape[axis] + 1;
    }
    return span;
}

static arr_array *strided_array(Trial *t, const Tensor *tensor) {
    Program dice = {.state = t->seed + (uint64_t)t->arrays.count}; /* the same layout each time */
    int64_t strides[ARR_MAX_RANK], first = 1, size = (int64_t)arr_type_size(tensor->type);
    int64_t span = choose_strides(&dice, tensor, strides, &first) + first;
    char *memory = NEW(&t->arena, char, span *size);
    for (int64_t i = 0; i < tensor_size(tensor); i++) {
        int64_t place = first, rest = i;
        for (int axis = tensor->rank - 1; axis >= 0; rest /= tensor->shape[axis--])
            place += rest % tensor->shape[axis] * strides[axis];
        memcpy(memory + place * size, (const char *)tensor->data + i * size, (size_t)size);
    }
    const char *base =
        arr_array_data(keep(t, arr_array_new(t->campaign.context, tensor->type, 1, &span, memory)));
    return arr_array_wrap(t->campaign.context, tensor->type, tensor->rank, tensor->shape, strides,
                          base + first * size, ARR_DEVICE);
}

static arr_array *to_array(Trial *t, const Tensor *tensor) {
    if (t->mode == STRIDED) return keep(t, strided_array(t, tensor));
    return keep(t,
                arr_array_new(t->campaign.context, tensor->type, tensor->rank, tensor->shape, tensor->data));
}

static Tensor to_tensor(Trial *t, const arr_array *array) {
    Tensor tensor = {arr_array_type(array), arr_array_rank(array)};
    for (int axis = 0; axis < tensor.rank; axis++) tensor.shape[axis] = arr_array_shape(array)[axis];
    void *data = arena_alloc(&t->arena, (size_t)arr_array_size(array), arr_type_size(tensor.type));
    if (!arr_array_read(array, data)) device_failed(t);
    tensor.data = data;
    return tensor;
}

/* The interpreter's front end asks this. The runtime's own would bring a second copy of contexts with it. */
bool context_implements(const arr_context *, const char *) { return false; }

/* ---- Runs */

static void compare(Trial *t, int value, const Tensor *got) {
    const Tensor *want = &t->program.values[value].tensors[t->size];
    if (got->type != want->type || got->rank != want->rank ||
        memcmp(got->shape, want->shape, sizeof got->shape) != 0)
        error_throw(t->arena.error, NOWHERE, "v%d has the wrong type or shape", value);
    for (int64_t i = 0, size = tensor_size(got); i < size; i++) {
        long double x = tensor_get(got, i).real, y = tensor_get(want, i).real;
        if (x != y && (x == x || y == y))
            error_throw(t->arena.error, NOWHERE, "element %" PRId64 " of v%d is %.20Lg, not %.20Lg", i, value,
                        x, y);
    }
}

static void count_aims(Trial *t, arr_array *const *arguments, int count) {
    const arr_listing *listing = arr_inspect(t->compiled, NULL, arguments, count);
    if (!listing) device_failed(t);
    for (int k = 0; k < aim_count; k++)
        t->campaign.reached[k] +=
            strstr(listing->explanation, aims[k].sign) || strstr(listing->ir, aims[k].sign);
    t->campaign.reached = NULL;
}

static Tensors run_on_device(Trial *t, const char *text, Tensors arguments) {
    if (!t->compiled) t->compiled = arr_compile_source(t->campaign.context, text);
    if (!t->compiled) device_failed(t);
    arr_program_set_unfused(t->compiled, t->mode == UNFUSED);
    arr_array *in[MOST_VALUES], *out[MOST_VALUES];
    int count = __builtin_popcount(t->results);
    for (int k = 0; k < arguments.count; k++) in[k] = to_array(t, &arguments.items[k]);
    if (t->campaign.reached && t->program.aim && t->mode == FUSED && t->size == SIZES - 1)
        count_aims(t, in, arguments.count);
    if (!arr_run(t->compiled, in, arguments.count, out, count)) device_failed(t);
    for (int k = 0; k < count; k++) keep(t, out[k]);

    Tensors results = {0};
    for (int k = 0; k < count; k++) PUSH(&t->arena, results, to_tensor(t, out[k]));
    for (int k = 0; k < arguments.count; k++) { /* a run never writes to them */
        Tensor after = to_tensor(t, in[k]);
        compare(t, k, &after);
    }
    return results;
}

static Tensors interpret(Trial *t, const char *text, Tensors arguments) {
    const Module *module = module_parse(&t->arena, "<source>", text, strlen(text));
    return reference_call(&t->arena, reference_entry(&t->arena, module, "main"), arguments);
}

static void run(void *trial) {
    Trial *t = trial;
    const Program *p = &t->program;
    const char *text = program_text(p, t->results);
    Tensors arguments = {0};
    for (int k = 0; k < p->parameter_count; k++) PUSH(&t->arena, arguments, p->values[k].tensors[t->size]);
    const Tensor *got = (t->mode == INTERPRETED ? interpret : run_on_device)(t, text, arguments).items;
    if (program_error(p, t->results, t->size)) error_throw(t->arena.error, NOWHERE, "a check did not fail");
    for (int k = 0; k < p->count; k++)
        if (t->results & VALUE(k)) compare(t, k, got++);
}

static bool passes(Trial *t, ValueSet results) {
    if (results != t->results) {
        arr_program_free(t->compiled);
        t->compiled = NULL;
    }
    t->results = results;
    error_clear(t->arena.error);
    const char *word = program_error(&t->program, results, t->size);
    bool passed = error_catch(t->arena.error, run, t) || (word && strstr(t->arena.error->message, word));
    while (t->arrays.count) arr_array_free(t->arrays.items[--t->arrays.count]);
    return passed;
}

/* ---- Reports */

static void print_literal(const Tensor *tensor) {
    char *text;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (!memory) return;
    literal_print(memory, tensor);
    fclose(memory);
    fwrite(text, 1, size - 1, stdout); /* less its newline */
    free(text);
}

static void print_outcome(const Trial *t, ValueSet results) {
    const Program *p = &t->program;
    const char *error = program_error(p, results, t->size);
    if (error) printf("error: %s", error);
    for (int k = 0; !error && k < p->count; k++) {
        if (!(results & VALUE(k))) continue;
        if (results & (VALUE(k) - 1)) printf("; ");
        print_literal(&p->values[k].tensors[t->size]);
    }
}

static void print_test(const Trial *t, ValueSet results, bool outcome_known) {
    const Program *p = &t->program;
    for (int k = 0; k < p->parameter_count; k++)
        printf("%s%s", k ? "; " : "# test: ", p->values[k].arguments[t->size]);
    printf(outcome_known ? " => " : " => 0");
    if (outcome_known) print_outcome(t, results);
    printf("\n%s\n", program_text(p, results));
}

static void report(const Trial *t, const char *how, ValueSet results, bool outcome_known) {
    const char *message = t->arena.error->message;
    printf("# FAIL seed %" PRIu64 ", %s: %.*s\n", t->seed, how, (int)strcspn(message, "\n"), message);
    print_test(t, results, outcome_known);
}

/* The first value that fails alone; or else as few results as still fail. */
static ValueSet shrink(Trial *t) {
    const Program *p = &t->program;
    ValueSet results = p->results;
    for (int k = p->parameter_count; k < p->count; k++)
        if (!passes(t, VALUE(k))) return VALUE(k);
    for (int k = 0; k < p->count; k++)
        if (results & VALUE(k) && results != VALUE(k) && !passes(t, results ^ VALUE(k))) results ^= VALUE(k);
    passes(t, results); /* for its message */
    return results;
}

static bool try_mode(Trial *t, Mode mode, int size) {
    t->mode = mode;
    t->size = size;
    if (passes(t, t->program.results)) return true;
    report(t, mode_names[mode], shrink(t), true);
    return false;
}

static void generate(void *trial) {
    Trial *t = trial;
    program_generate(&t->program, &t->arena, t->seed, t->campaign.brief);
}

static bool try_program(Trial *t) {
    if (!error_catch(t->arena.error, generate, t)) {
        t->size = t->program.size;
        report(t, "one statement interpreted", t->program.results, false);
        return false;
    }
    if (t->campaign.show) print_test(t, t->program.results, true);
    bool ok = true;
    for (int size = 0; ok && size < t->program.size_count; size++) ok = try_mode(t, INTERPRETED, size);
    if (!t->campaign.context) return ok;
    arr_context_set_memory(t->campaign.context, t->seed % 2 ? SMALL_BUDGET : 0);
    if (t->campaign.brief) return ok && try_mode(t, FUSED, 0);
    if (t->program.aim) return ok && try_mode(t, FUSED, SIZES - 1) && try_mode(t, UNFUSED, SIZES - 1);
    for (int size = 0; ok && size < SIZES; size++) ok = try_mode(t, FUSED, size);
    return ok && try_mode(t, STRIDED, (int)(t->seed % SIZES)) &&
           try_mode(t, UNFUSED, (int)(t->seed / SIZES % SIZES));
}

bool try_seed(const Campaign *campaign, uint64_t seed) {
    Error error = {0};
    Trial t = {*campaign, seed, {.error = &error}};
    printf("# seed %" PRIu64 "\n", seed);
    fflush(stdout);
    bool ok = try_program(&t);
    arr_program_free(t.compiled);
    arena_free(&t.arena);
    return ok;
}
