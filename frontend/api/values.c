/* Constants, calls, tuples and indexing from C. */
#include "frontend/api/graph.h"

#include <stdckdint.h>

static Value *const *unwrap_list(Builder *b, const Request *r) {
    if (r->list.count < 0 || (r->list.count && !r->list.items))
        build_fail(b, "a list has no items, or a negative count");
    Value **values = NEW(b->arena, Value *, r->list.count);
    for (int i = 0; i < r->list.count; i++) values[i] = unwrap(r->g, r->list.items[i]);
    return values;
}

static Type known_type(Builder *b, Type type) {
    if ((unsigned)type >= TYPE_COUNT) build_fail(b, "unknown type %d", (int)type);
    return type;
}

/* ---- Constants and names */

static Value *make_int(Builder *b, Request *r) { return build_int(b, r->number); }
static Value *make_float(Builder *b, Request *r) { return build_float(b, r->real); }
static Value *make_complex(Builder *b, Request *r) { return build_complex(b, r->real, r->imaginary); }
static Value *make_bool(Builder *b, Request *r) { return build_bool(b, r->number); }

arr_val arr_int(arr_graph *g, int64_t value) { return perform(make_int, (Request){g, .number = value}); }
arr_val arr_float(arr_graph *g, double value) { return perform(make_float, (Request){g, .real = value}); }
arr_val arr_bool(arr_graph *g, bool value) { return perform(make_bool, (Request){g, .number = value}); }

arr_val arr_complex(arr_graph *g, double real, double imaginary) {
    return perform(make_complex, (Request){g, .real = real, .imaginary = imaginary});
}

static Value *make_constant(Builder *b, Request *r) {
    int rank = (int)r->number;
    if (rank < 0 || rank > ARR_MAX_RANK || (rank && !r->shape))
        build_fail(b, "a constant needs a shape of rank 0 to %d", ARR_MAX_RANK);
    int32_t size = 1;
    for (int axis = 0; axis < rank; axis++)
        if (r->shape[axis] < 0 || ckd_mul(&size, size, r->shape[axis]))
            build_fail(b, "the shape of a constant is negative or too large");
    if (size && !r->data) build_fail(b, "the data of a constant is NULL");
    return build_table(b, known_type(b, r->type), size ? r->data : "", r->shape, rank);
}

arr_val arr_constant(arr_graph *g, arr_type type, int rank, const int64_t *shape, const void *data) {
    return perform(make_constant, (Request){g, .type = type, .number = rank, .shape = shape, .data = data});
}

static Value *known(Builder *b, const char *name, Value *meaning) {
    if (!meaning) build_fail(b, "unknown name '%s'", name);
    return meaning;
}

static Value *look_up(Builder *b, Request *r) {
    return known(b, r->text, scope_lookup(&r->g->scope, needed(b, r->text)));
}

arr_val arr_name(arr_graph *g, const char *name) { return perform(look_up, (Request){g, .text = name}); }

static Value *same(Builder *, Request *r) { return unwrap(r->g, r->a); }

int arr_rank(arr_graph *g, arr_val value) {
    arr_val checked = perform(same, (Request){g, value});
    return checked && checked->value->kind == VALUE_ARRAY ? checked->value->rank : -1;
}

static Value *description(Builder *b, Request *r) {
    return build_string(b, build_describe(b, unwrap(r->g, r->a)));
}

const char *arr_describe(arr_graph *g, arr_val value) {
    arr_val words = perform(description, (Request){g, value});
    return words ? words->value->text : NULL;
}

/* ---- Functions */

static Value *run_lambda(Builder *b, Arguments arguments, void *env) {
    const Request *lambda = env;
    int arity = (int)lambda->number;
    Value **bound = NEW(b->arena, Value *, arity);
    build_bind(b, "the lambda", NEW(b->arena, const char *, arity), arity, arity, arguments, bound);
    return call_back(lambda->g, lambda->first, lambda->env, bound, arity);
}

static Value *make_lambda(Builder *b, Request *r) {
    if (r->number < 0) build_fail(b, "a lambda's arity is negative");
    return build_function(b, "the lambda", run_lambda, COPY(b->arena, Request, r, 1));
}

arr_val arr_lambda(arr_graph *g, int arity, arr_callback *callback, void *env) {
    return perform(make_lambda, (Request){g, .number = arity, .first = callback, .env = env});
}

static Value *string_copy(Builder *b, Request *r) { return build_string(b, needed(b, r->text)); }

arr_val arr_named(arr_graph *g, const char *name, arr_val value) {
    arr_val text = perform(string_copy, (Request){g, .text = name});
    struct arr_value *copy = (struct arr_value *)perform(same, (Request){g, value});
    if (copy) copy->name = text->value->text;
    return copy;
}

static Value *call(Builder *b, const Request *r, Value *function) {
    Value *const *values = unwrap_list(b, r);
    const char **names = NULL;
    for (int i = 0; i < r->list.count; i++) {
        const char *name = r->list.items[i]->name;
        if (names && !name) build_fail(b, "an argument with no name cannot follow one with a name");
        if (name && !names) names = NEW(b->arena, const char *, r->list.count);
        if (name) names[i] = name;
    }
    return build_call(b, function, (Arguments){r->list.count, values, names});
}

static Value *call_value(Builder *b, Request *r) { return call(b, r, unwrap(r->g, r->a)); }

/* No parameter can be called, so one that is named "len" does not hide the function. */
static Value *call_name(Builder *b, Request *r) {
    Scope built_in = {&r->g->evaluator};
    return call(b, r, known(b, r->text, scope_lookup(&built_in, needed(b, r->text))));
}

static Value *call_type(Builder *b, Request *r) { return call(b, r, build_type(b, known_type(b, r->type))); }

arr_val arr_apply(arr_graph *g, arr_val function, arr_list arguments) {
    return perform(call_value, (Request){g, function, .list = arguments});
}

arr_val arr_call(arr_graph *g, const char *name, arr_list arguments) {
    return perform(call_name, (Request){g, .text = name, .list = arguments});
}

arr_val arr_cast(arr_graph *g, arr_type type, arr_val a) {
    return perform(call_type, (Request){g, .type = type, .list = ARR_LIST(a)});
}

/* ---- Parts */

static Value *make_tuple(Builder *b, Request *r) { return build_tuple(b, unwrap_list(b, r), r->list.count); }
static Value *make_array(Builder *b, Request *r) { return build_array(b, unwrap_list(b, r), r->list.count); }
static Value *select_member(Builder *b, Request *r) { return build_member(b, unwrap(r->g, r->a), r->number); }

arr_val arr_tuple(arr_graph *g, arr_list members) {
    return perform(make_tuple, (Request){g, .list = members});
}
arr_val arr_array_of(arr_graph *g, arr_list items) {
    return perform(make_array, (Request){g, .list = items});
}

arr_val arr_member(arr_graph *g, arr_val tuple, int place) {
    return perform(select_member, (Request){g, tuple, .number = place});
}

static Value *optional(arr_graph *g, arr_val handle) { return handle ? unwrap(g, handle) : NULL; }

static Value *make_slice(Builder *b, Request *r) {
    return build_slice(b, optional(r->g, r->a), optional(r->g, r->b), optional(r->g, r->c));
}

arr_val arr_slice(arr_graph *g, arr_val start, arr_val stop, arr_val step) {
    return perform(make_slice, (Request){g, start, stop, step});
}

static Value *read_at(Builder *b, Request *r) {
    return build_index(b, unwrap(r->g, r->a), unwrap_list(b, r), r->list.count);
}

arr_val arr_index(arr_graph *g, arr_val a, arr_list indices) {
    return perform(read_at, (Request){g, a, .list = indices});
}

static Value *write_at(Builder *b, Request *r) {
    if (r->text) look_up(b, r);
    return build_update(b, unwrap(r->g, r->a), unwrap_list(b, r), r->list.count, r->text, unwrap(r->g, r->b));
}

arr_val arr_update(arr_graph *g, arr_val a, arr_list indices, const char *operation, arr_val value) {
    return perform(write_at, (Request){g, a, value, .list = indices, .text = operation});
}
