/* The builder's state, the meaning of names, and calls. */
#include "frontend/builder/internal.h"
#include "frontend/syntax/guess.h"
#include "frontend/syntax/habits.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_CALLS = 1000, MAX_MEBIBYTES = 512 };

void builder_init(Builder *b, Graph *graph, Error *error, Library library) {
    graph_init(graph, error);
    *b = (Builder){graph, &graph->arena, error, library, .function = {.graph = graph}};
}

Loc build_at(Builder *b, Loc loc) {
    Loc old = b->graph->loc;
    b->graph->loc = loc;
    return old;
}

void build_fail(Builder *b, const char *format, ...) {
    char message[sizeof b->error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_throw(b->error, b->graph->loc, "%s", message);
}

/* A short program can ask for any amount of work that makes no new node, but hardly any that keeps nothing.
 */
void build_check_memory(Builder *b) {
    if ((b->arena->total - b->data_bytes) >> 20 >= MAX_MEBIBYTES)
        build_fail(b, "the program is too large once its functions are expanded: the limit is %d MiB",
                   MAX_MEBIBYTES);
}

/* ---- Arguments */

static const char *name_of(Arguments arguments, int i) { return arguments.names ? arguments.names[i] : NULL; }

/* Advice that shows how a function is called, if it has a name that users know. */
static const char *usage_of(Builder *b, const char *function, const char *const *names, int count) {
    if (!count || !function || function[0] == '_' || strchr(function, ' ')) return "";
    Text text = {0};
    for (int i = 0; i < count; i++)
        text_add(b->arena, &text, "%s%s", i ? ", " : "", names[i] ? names[i] : "_");
    return arena_printf(b->arena, "; it is called as %s(%s)", function, text.chars);
}

static int find_param(Builder *b, const char *function, const char *const *names, int count,
                      const char *name) {
    for (int i = 0; i < count; i++)
        if (names[i] && strcmp(names[i], name) == 0) return i;
    const char *usual = advice_on_parameter(name);
    Guess guess = {name};
    for (int i = 0; i < count; i++) {
        if (names[i] && usual && strcmp(names[i], usual) == 0)
            build_fail(b, "unknown parameter %s of %s; did you mean '%s'?", name, function, usual);
        if (names[i]) guess_offer(&guess, names[i]);
    }
    build_fail(b, "unknown parameter %s of %s%s", name, function,
               guess.best ? guess.advice : usage_of(b, function, names, count));
}

void build_bind(Builder *b, const char *function, const char *const *names, int count, int required,
                Arguments arguments, Value **bound) {
    Value *only = arguments.count == 1 && !name_of(arguments, 0) ? arguments.values[0] : NULL;
    if (only && only->kind == VALUE_TUPLE && required > 1 && only->count == required)
        arguments = (Arguments){only->count, only->items, NULL};

    for (int i = 0; i < count; i++) bound[i] = NULL;
    for (int i = 0, position = 0; i < arguments.count; i++) {
        const char *name = name_of(arguments, i);
        int place = name ? find_param(b, function, names, count, name) : position++;
        if (place >= count)
            build_fail(b, "too many arguments: %s takes %d, not %d%s", function, count, arguments.count,
                       usage_of(b, function, names, count));
        if (bound[place]) build_fail(b, "argument %s of %s is given twice", names[place], function);
        bound[place] = arguments.values[i];
    }
    for (int i = 0; i < required; i++) {
        if (bound[i]) continue;
        build_fail(b, "argument %s of %s is missing%s",
                   names[i] ? names[i] : arena_printf(b->arena, "%d", i + 1), function,
                   usage_of(b, function, names, count));
    }
}

void expect_positional(Builder *b, const char *function, Arguments arguments, int least, int most) {
    for (int i = 0; i < arguments.count; i++)
        if (name_of(arguments, i))
            build_fail(b, "unknown parameter %s of %s", name_of(arguments, i), function);
    if (arguments.count < least)
        build_fail(b, "too few arguments: %s takes %d, not %d", function, least, arguments.count);
    if (arguments.count > most)
        build_fail(b, "too many arguments: %s takes %d, not %d", function, most, arguments.count);
}

/* ---- Calls */

Value *build_call(Builder *b, Value *function, Arguments arguments) {
    if (function->kind == VALUE_TYPE) {
        expect_positional(b, arr_type_name(function->type), arguments, 1, 1);
        return convert(b, arguments.values[0], function->type);
    }
    if (function->kind != VALUE_FUNCTION)
        build_fail(b, "wrong type: cannot call %s", build_describe(b, function));
    if (b->calls == MAX_CALLS)
        build_fail(b, "calls are nested more than %d deep; perhaps a function recurs", MAX_CALLS);

    Loc loc = b->graph->loc;
    Guard *turn = b->turn;
    int frame = b->frame;
    b->turn = NULL;
    b->frame = ++b->frames;
    b->calls++;
    Value *result = function->callback(b, arguments, function->env);
    b->calls--;
    b->frame = frame;
    b->turn = turn;
    b->graph->loc = loc;
    return result ? result : build_none(b);
}

Value *call(Builder *b, Value *function, Value *const *values, int count) {
    return build_call(b, function, (Arguments){count, values, NULL});
}

Value *build_apply(Builder *b, const char *name, Value *const *values, int count) {
    Value *function = build_lookup(b, name);
    if (!function) build_fail(b, "unknown function %s", name);
    return call(b, function, values, count);
}

static Value *run_primitive(Builder *b, Arguments arguments, void *env) {
    const Primitive *primitive = env;
    int count = 0;
    while (count < MAX_PARAMS && primitive->params[count]) count++;
    Value *in[MAX_PARAMS] = {0};
    build_bind(b, primitive->name, primitive->params, count, primitive->required, arguments, in);
    for (int i = primitive->required; i < count; i++)
        if (in[i] && in[i]->kind == VALUE_NONE) in[i] = NULL;
    for (int i = 0; primitive->whole && i < primitive->required; i++) in[i] = unclipped(b, in[i], ALL_AXES);
    if (!primitive->each) return primitive->run(b, in);

    Value *whole = in[0];
    Values leaves = leaves_of(b, whole);
    EACH (leaf, leaves) {
        in[0] = *leaf;
        *leaf = primitive->run(b, in);
    }
    return from_leaves(b, whole, leaves.items);
}

/* ---- Names */

static const Primitive *const lists[] = {element_primitives, fold_primitives,     fourier_primitives,
                                         join_primitives,    lambda_primitives,   reflect_primitives,
                                         scatter_primitives, sort_primitives,     stencil_primitives,
                                         view_primitives,    sequence_primitives, range_primitives};

static Value *find_primitive(Builder *b, const char *name) {
    for (int i = 0; i < COUNT_OF(lists); i++)
        for (const Primitive *row = lists[i]; row->name; row++)
            if (strcmp(row->name, name) == 0)
                return build_function(b, name, row->variadic ? row->variadic : run_primitive, (void *)row);
    return NULL;
}

static Value *find_constant(Builder *b, const char *name) {
    for (int type = 0; type < TYPE_COUNT; type++)
        if (strcmp(name, arr_type_name((Type)type)) == 0) return build_type(b, (Type)type);
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0) return build_bool(b, name[0] == 't');
    if (strcmp(name, "nan") == 0) return build_float(b, NAN);
    if (strcmp(name, "inf") == 0) return build_float(b, INFINITY);
    if (strcmp(name, "pi") == 0) return build_float(b, M_PI);
    return strcmp(name, "None") == 0 ? build_none(b) : NULL;
}

static Value *find_in_library(Builder *b, const char *name) {
    if (!b->library.find) return NULL;
    return b->library.find(b, strcmp(name, "@") == 0 ? "_matmul" : name, b->library.env);
}

Value *build_lookup(Builder *b, const char *name) {
    Value *(*const finders[])(Builder *, const char *) = {find_elementwise, find_primitive, find_constant,
                                                          find_boundary, find_in_library};
    void **slot = map_slot(b->arena, &b->names, name, strlen(name) + 1);
    for (int i = 0; !*slot && i < COUNT_OF(finders); i++) *slot = (void *)finders[i](b, name);
    return *slot;
}

void list_builder_names(Arena *arena, Spellings *names) {
    static const char *const constants[] = {"true", "false", "nan", "inf", "pi", "None", "mirror", "wrap"};
    list_elementwise(arena, names);
    for (int i = 0; i < COUNT_OF(lists); i++)
        for (const Primitive *row = lists[i]; row->name; row++) PUSH(arena, *names, row->name);
    for (int type = 0; type < TYPE_COUNT; type++) PUSH(arena, *names, arr_type_name((Type)type));
    for (int i = 0; i < COUNT_OF(constants); i++) PUSH(arena, *names, constants[i]);
}
