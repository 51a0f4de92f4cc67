/* What a program can ask of a value. Names that begin with `_` are the library's. */
#include "frontend/builder/internal.h"

#include <string.h>

static Value *first_array(Builder *b, Value *value) { return leaves_of(b, value).items[0]; }

static Value *shape(Builder *b, Value **in) {
    Shape of = shared_shape(b, leaves_of(b, in[0]));
    Value *extents[MAX_RANK];
    for (int k = 0; k < of.rank; k++) extents[k] = new_scalar(b, natural(b, of.extents[k]));
    return convert(b, build_array(b, extents, of.rank), ARR_I64);
}

static Value *len(Builder *b, Value **in) { return new_scalar(b, shared_length(b, in[0])); }

/* The number of elements; or with `axis`, the number that a fold along it joins. */
static Value *size(Builder *b, Value **in) {
    Shape of = shared_shape(b, leaves_of(b, in[0]));
    return new_scalar(b, size_of(b, axes_in(b, of, as_axes(b, in[1], of.rank))));
}

static Value *type_of(Builder *b, Value **in) {
    return build_type(b, as_array(b, in[0], "the argument of typeof")->type);
}

static Value *rank(Builder *b, Value **in) { return build_int(b, first_array(b, in[0])->rank); }
static Value *is_none(Builder *b, Value **in) { return build_bool(b, in[0]->kind == VALUE_NONE); }

/* Whether a condition is true whatever the arguments. */
static Value *known(Builder *b, Value **in) {
    return build_bool(b, ir_is_int(first_array(b, in[0])->node, true));
}

static Type type_in_question(Builder *b, Value *value) {
    return value->kind == VALUE_TYPE ? value->type : as_array(b, value, "the value")->type;
}

/* _is(x, "float"), of an array or a type. */
static Value *is(Builder *b, Value **in) {
    static const struct {
        const char *name;
        int types;
    } classes[] = {{"bool", BOOLS},        {"signed", SIGNED},         {"unsigned", UNSIGNED},
                   {"integer", INTEGERS},  {"half", HALVES},           {"float", HALVES | FLOATS},
                   {"complex", COMPLEXES}, {"exact", BOOLS | INTEGERS}};
    for (int i = 0; in[1]->kind == VALUE_STRING && i < COUNT_OF(classes); i++)
        if (strcmp(classes[i].name, in[1]->text) == 0)
            return build_bool(b, type_in(type_in_question(b, in[0]), classes[i].types));
    build_fail(b, "unknown class of types");
}

static Value *bits(Builder *b, Value **in) { return build_int(b, type_bits(type_in_question(b, in[0]))); }

/* x converted to the type of `model`, and untyped if that is. */
static Value *like(Builder *b, Value **in) {
    Value *model = as_array(b, in[0], "the value");
    return with_flags(b, convert(b, as_array(b, in[1], "the value"), model->type), model->weak, false);
}

/* Each element's place among those that a fold along `axis` joins. */
static Value *places(Builder *b, Value **in) {
    Shape of = shape_of(as_array(b, in[0], "the value"));
    unsigned axes = as_axes(b, in[1], of.rank);
    Lambda lambda = lambda_open(b, of);
    Nodes iotas = {0};
    EACH_AXIS (k, axes) PUSH(b->arena, iotas, lambda.iotas[k]);
    return lambda_close(b, lambda, new_scalar(b, flat_position(b, axes_in(b, of, axes), iotas.items)));
}

/* For each element, the first of those that a fold along `axis` joins it with. */
static Value *leaders(Builder *b, Value **in) {
    unsigned axes = as_axes(b, in[1], in[0]->rank);
    Lambda lambda = lambda_open(b, shape_of(in[0]));
    Node *at[MAX_RANK];
    for (int k = 0; k < in[0]->rank; k++) at[k] = axes >> k & 1 ? INT(0) : lambda.iotas[k];
    return lambda_close(b, lambda, scalar_at(b, in[0], at, axes));
}

/* a = f(a, k) for each of the axes in turn. */
static Value *each_axis(Builder *b, Value **in) {
    Value *value = in[0];
    unsigned axes = as_axes(b, in[1]->kind == VALUE_NONE ? NULL : in[1], first_array(b, value)->rank);
    EACH_AXIS (k, axes) value = call(b, in[2], (Value *[]){value, build_int(b, k)}, 2);
    return value;
}

/* max(n, 0), which is n itself if that is an extent. */
static Value *run_clip(Builder *b, Value **in) {
    return new_scalar(b, clip(b, as_integer(b, in[0], "a count")));
}

static Value *error(Builder *b, Value **in) { build_fail(b, "%s", in[0]->text); }

/* `value`, each element of which fails unless `ok` holds. A "{}" in the message shows `detail`. */
static Value *check(Builder *b, Value **in) {
    Lambda lambda = lambda_open(b, shape_of(in[0]));
    Failure failure = {in[2]->text, .count = in[3] != NULL};
    if (in[3]) failure.details[0] = as_integer(b, element_of(b, lambda, in[3]), "a detail");
    Node *ok = as_condition(b, element_of(b, lambda, in[1]));
    Node *node = checked(b, element_of(b, lambda, in[0])->node, ok, failure);
    return lambda_close(b, lambda, new_array(b, node, (Shape){0}, in[0]->weak));
}

/* Checks that an axis of one array is as long as an axis of another. */
static Value *match(Builder *b, Value **in) {
    Shape x = shape_of(first_array(b, in[0])), y = shape_of(first_array(b, in[2]));
    int x_axis = as_axis(b, in[1], x.rank);
    require_equal(b, x, x_axis, y, as_axis(b, in[3], y.rank));
    return NULL;
}

const Primitive reflect_primitives[] = {
    {"shape", shape, 1, .params = {"a"}},
    {"len", len, 1, .params = {"a"}},
    {"size", size, 1, .params = {"a", "axis"}},
    {"typeof", type_of, 1, .params = {"x"}},
    {"_rank", rank, 1, .params = {"a"}},
    {"_isNone", is_none, 1, .params = {"x"}},
    {"_known", known, 1, .params = {"condition"}},
    {"_is", is, 2, .params = {"x", "class"}},
    {"_bits", bits, 1, .params = {"x"}},
    {"_like", like, 2, .params = {"model", "x"}},
    {"_places", places, 1, .params = {"a", "axis"}},
    {"_leaders", leaders, 1, {"a", "axis"}, .each = true},
    {"_eachAxis", each_axis, 3, .params = {"a", "axes", "f"}},
    {"_clip", run_clip, 1, .params = {"n"}},
    {"_error", error, 1, .params = {"message"}},
    {"_check", check, 3, {"value", "ok", "message", "detail"}, .each = true},
    {"_match", match, 4, .params = {"a", "axis", "b", "other"}},
    {0},
};
