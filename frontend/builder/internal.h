/* What the builder's files share. Each section names the file that has it. */
#pragma once

#include "frontend/builder/builder.h"

enum { MAX_RANK = ARR_MAX_RANK, INEXACT = HALVES | FLOATS | COMPLEXES };

#define ALL_AXES (~(Axes)0)

typedef LIST(Value *) Values;

typedef struct Shape {
    int rank;
    Node *extents[MAX_RANK];
} Shape;

/* An element's type, and whether it is untyped. */
typedef struct Kind {
    Type type;
    bool weak;
} Kind;

static inline Kind kind_of(Value *array) { return (Kind){array->type, array->weak}; }
static inline bool same_kind(Kind a, Kind b) { return a.type == b.type && a.weak == b.weak; }

/* Short ways to make nodes, wherever the builder is `b`. */
#define INT(value) ir_int(b->graph, value)
#define BOOL(value) ir_bool(b->graph, value)
#define UNARY(op, x) ir_unary(b->graph, OP_##op, x)
#define BINARY(op, x, y) binary(b, OP_##op, x, y)
#define SELECT(condition, x, y) ir_select(b->graph, condition, x, y)

static inline Node *binary(Builder *b, Op op, Node *x, Node *y) { return ir_binary(b->graph, op, x, y); }
static inline Node *number(Builder *b, Type type, int64_t value) {
    return ir_const(b->graph, type, scalar_of_int(type, value));
}

/* ---- call.c */

enum { MAX_PARAMS = 6 };

/* A function written in C. `run` gets an argument for each parameter: NULL for an optional one that is left
 * out or None. */
typedef struct Primitive {
    const char *name;
    Value *(*run)(Builder *b, Value **in);
    int required;
    const char *params[MAX_PARAMS];
    bool each;          /* a tuple for the first parameter means a call for each of its arrays */
    bool whole;         /* it needs arrays that are not ragged */
    Callback *variadic; /* in place of all the above */
} Primitive;

/* Each list ends with a zeroed row. */
extern const Primitive element_primitives[], fold_primitives[], fourier_primitives[], join_primitives[],
    lambda_primitives[], range_primitives[], reflect_primitives[], scatter_primitives[],
    sequence_primitives[], sort_primitives[], stencil_primitives[], view_primitives[];

Value *call(Builder *b, Value *function, Value *const *values, int count);
void expect_positional(Builder *b, const char *function, Arguments arguments, int least, int most);

/* ---- value.c */

Value *new_value(Builder *b, struct Value value);
Value *new_array(Builder *b, Node *node, Shape shape, bool weak); /* on the axes after the batch */
Value *new_scalar(Builder *b, Node *node);
Value *with_flags(Builder *b, Value *array, bool weak, bool constant);
bool all_constant(Values arrays);

/* Each of these gives its argument as what it names, or fails. `what` is its role, for the message. */
Value *as_array(Builder *b, Value *value, const char *what);
Value *as_bools(Builder *b, Value *value, const char *what);
Node *as_condition(Builder *b, Value *value);
Node *as_integer(Builder *b, Value *value, const char *what); /* an i64 */
int64_t as_constant(Builder *b, Value *value, const char *what);
bool as_flag(Builder *b, Value *value, const char *what); /* NULL is false */
Type as_type(Builder *b, Value *value, const char *what);
int as_axis(Builder *b, Value *value, int rank);
unsigned as_axes(Builder *b, Value *value, int rank);       /* a set, from one, a list, or NULL for all */
Values as_list(Builder *b, Value *value, const char *what); /* a number, a tuple or a short vector */

/* An array of tuples is a tuple of arrays. These are those arrays, in order, and the way back. */
Values leaves_of(Builder *b, Value *value);
Value *from_leaves(Builder *b, Value *like, Value *const *leaves);

/* A leaf of `value` for each of `like`. With `repeat`, an array may stand for all the members of a tuple. */
Values leaves_like(Builder *b, Value *like, Value *value, bool repeat);

/* ---- types.c */

Kind promote(Builder *b, Kind x, Kind y);
Kind shared_kind(Builder *b, Values arrays);
bool surely_fits(const Node *integer, Type type);
Node *convert_node(Builder *b, Node *node, Type type);
Value *convert(Builder *b, Value *value, Type type); /* as a type's name does */
Value *adapt(Builder *b, Value *array, Kind kind);   /* to a kind that promotion chose; literals must fit */
Value *widen(Builder *b, Value *array, Kind kind, const char *what); /* as assignment does */

/* ---- extents.c */

/* What the builder knows of a node beyond what the graph can prove. */
typedef struct Facts {
    bool natural;  /* it is an extent or a counter, so not negative */
    bool unit;     /* it is the extent of a slice k:k + 1, which stretches */
    Nodes equals;  /* by id: it is the least of these extents, and checks that they are equal */
    Node *below;   /* it is a loop's counter, and less than this */
    Value *mask;   /* it counts the elements that this mask keeps, or holds them, */
    Value *source; /* taken from this vector */
} Facts;

Facts *facts_of(Builder *b, const Node *node);
bool is_natural(Builder *b, Node *node);
Node *natural(Builder *b, Node *node); /* records that it is */
Node *clip(Builder *b, Node *node);    /* max(node, 0) */
Node *as_extent(Builder *b, Value *value);
Shape as_shape(Builder *b, Value *value);

Shape shape_of(Value *array);
void add_axis(Builder *b, Shape *shape, Node *extent);
Shape some_axes(Shape shape, int first, int past);
Shape axes_in(Builder *b, Shape shape, unsigned axes);
int64_t constant_size(Shape shape, int64_t limit); /* or -1 if it is not constant, or passes the limit */
Node *size_of(Builder *b, Shape shape);
Node *add_extents(Builder *b, Node *x, Node *y); /* and checks that the sum does not wrap */
const char *describe_shape(Builder *b, Shape shape);

bool is_unit(Builder *b, Node *extent);                  /* it is 1, or of a slice k:k + 1 */
bool within(Builder *b, Node *extent, Node *other);      /* surely extent <= other */
bool known_equal(Builder *b, Node *extent, Node *other); /* one of them has checked it */

/* Whether the branch with this condition has asserted that the two are equal, and kept `extent`. */
bool stands_in_if(Builder *b, Node *condition, Node *extent, Node *other);

/* Checks that two shapes agree along axes `x_axis` and `y_axis`, and gives the extent to use for both. */
Node *unify(Builder *b, Shape x, int x_axis, Shape y, int y_axis);

Shape shared_shape(Builder *b, Values arrays); /* which must all have it */
Shape broadcast_shapes(Builder *b, Shape x, Shape y);

/* Checks that `from` broadcasts to exactly `to`. */
void require_shape(Builder *b, Shape from, Shape to);
void require_equal(Builder *b, Shape x, int x_axis, Shape y, int y_axis);

/* For work that needs in memory an array whose extent varies along the batch. */
[[noreturn]] void refuse_ragged(Builder *b, const char *doing);

/* ---- lambda.c */

/* The axes of `shape`, while they are part of the batch. */
typedef struct Lambda {
    Shape shape;
    Node *const *iotas;
    Node *asserted;
} Lambda;

Lambda lambda_open(Builder *b, Shape shape);
Value *lambda_close(Builder *b, Lambda lambda, Value *element); /* the array of those; NULL gives NULL */

Node *own_iota(Builder *b, Shape shape, int axis);
void own_iotas(Builder *b, Shape shape, Node *iotas[MAX_RANK]);
Node *node_at(Builder *b, Value *array, Node *const *at, Axes partial); /* by the array's own axes */
Value *scalar_at(Builder *b, Value *array, Node *const *at, Axes partial);

/* The array's element at the last of `count` iotas. Extents of 1 stretch, and past any other it is 0. */
Value *element_along(Builder *b, Value *array, Node *const *iotas, int count);
Value *element_of(Builder *b, Lambda lambda, Value *value); /* likewise, and of tuples too */
Value *spread(Builder *b, Value *array, Shape shape);  /* all those elements; the shapes are not checked */
Value *conform(Builder *b, Value *array, Shape shape); /* likewise, but they are */
Value *in_one_shape(Builder *b, Value *value, Shape *shape); /* a tuple's arrays, which must share it */
Value *computed(Builder *b, Value *value);                   /* the same, but no longer a constant */
Node *stored(Builder *b, Value *array);

/* Moves the builder's assertions into each element of the value, for a guard to find there. */
Value *with_assertions(Builder *b, Value *value);

/* ---- guard.c */

/* A condition under which code runs, or one turn of a loop. */
typedef struct Guard {
    struct Guard *outer;
    Node *condition; /* of a turn: neither `break` nor `continue` was reached */
    Node *entry;     /* of a turn: the loop is entered, under all the outer guards */
    Node *active;    /* of a turn in a batch: this element has not stopped */
    Node *broken;
} Guard;

Guard *guard_push(Builder *b, Node *condition);
static inline void guard_pop(Builder *b) { b->guard = b->guard->outer; }

Node *guard_here(Builder *b); /* the whole condition for reaching this place */

/* The condition for an assignment to a variable that was declared under `since`. */
Node *guard_since(Builder *b, const Guard *since);

typedef struct Failure {
    const char *message;
    int count;
    Node *details[MAX_DETAILS];
} Failure;

extern const Failure too_many; /* elements in a shape */

/* `value`, which fails where it is reached and `ok` is false. */
Node *checked(Builder *b, Node *value, Node *ok, Failure failure);

/* The same for a value that extents are made of, which its guards must not cause to vary. */
Node *checked_extent(Builder *b, Node *value, Node *ok, Failure failure);

void require(Builder *b, Node *ok, Failure failure); /* an assertion */
void add_asserted(Builder *b, Node *asserted);
Node *after_asserted(Builder *b, Node *value, Node *asserted); /* `value`, once those hold; NULL is none */

/* A bool reduced along some of its axes, by OP_AND or OP_OR. */
Node *reduce_bool(Builder *b, Op op, Node *condition, Axes axes);

/* ---- reguard.c */

/* `node`, but failing only where `condition` holds. Work not touched since the graph's clock was at `mark`
 * stays as it is. */
Node *reguard(Builder *b, Node *node, Node *condition, int mark);

/* ---- element.c, control.c */

Value *find_elementwise(Builder *b, const char *name);
void list_elementwise(Arena *arena, Spellings *names);
Node *floor_modulo(Builder *b, Node *x, Node *y);

/* These guard their operands from `mark` on. */
Value *where(Builder *b, Value *condition, Value *x, Value *y, int mark);
Value *logical(Builder *b, Op op, Value *left, Value *right, int mark);

struct Variable {
    const char *name;
    int frame;
    Guard *guard;
    Value *first, *value;
};

/* ---- view.c, join.c */

Node *flat_position(Builder *b, Shape shape, Node *const *at);
void peel_position(Builder *b, Shape shape, Node *flat, Node **at);
Node *shared_length(Builder *b, Value *value);
Value *flatten(Builder *b, Value *array);
Value *insert_axis(Builder *b, Value *array, int axis);
Value *reverse(Builder *b, Value *array, unsigned axes);
Value *row_at(Builder *b, Value *array, Node *position, bool partial);
Node *select_among(Builder *b, Node *position, Node *const *choices, int count);

/* Arrays of at most this many elements are scalars in a lambda. */
enum { SHORT_ARRAY = 16 };

/* ---- ranges.c */

/* ceil(length / |step|). A length that is not known to be natural is read as unsigned. */
Node *steps_within(Builder *b, Node *length, Node *step);

/* ---- index.c */

/* Part of an array: for each element of `shape`, on the axes after the batch, a position in the array. */
typedef struct Selection {
    Shape shape;
    Node *at[MAX_RANK];
    Axes partial;
    int gathered; /* the rank of its index arrays */
    bool repeats; /* an element may be taken twice */
} Selection;

Selection select_part(Builder *b, Shape shape, Values indices);
/* Any value, for a place where it cannot be ragged along `axes`. Its slices k:k + 1 that would be are checked
 * to hold their element instead. */
Value *unclipped(Builder *b, Value *value, Axes axes);

Value *read_part(Builder *b, Value *array, Selection part, bool constant);
Values as_indices(Builder *b, Value *const *indices, int count);
bool is_mask(Value *index);
void require_mask(Builder *b, Shape shape, int axis, Value *mask);

/* ---- combiner.c */

/* A user's function of two elements, as the graph wants it. Its operands are lanes: real scalars. */
typedef struct Monoid {
    Value *function;
    Value *like; /* an element, for its structure and its kinds */
    Combiner combiner;
    const Op *ops; /* if it is one plain operation on each lane; then halves are held as f32 */
    bool lifted;   /* it had no identity, so a last lane says whether there is anything in the others */
} Monoid;

/* With `adapts`, the element's kinds may widen to what the function gives. An `identity`, which is optional,
 * also promises that the function commutes. */
Monoid find_monoid(Builder *b, Value *function, Value *like, bool adapts, Value *identity);

/* For a scatter, which needs no identity. */
Monoid find_semigroup(Builder *b, Value *function, Value *like);

Value *promoted_like(Builder *b, Value *like, Value *other); /* an element whose kinds hold those of both */
Combiner plain_combiner(Builder *b, int level, const Op *ops, const Type *types, int width);
Nodes to_lanes(Builder *b, const Monoid *monoid, Value *element);
Value *from_lanes(Builder *b, const Monoid *monoid, Node *const *lanes,
                  Value *seed); /* the seed is optional */
Nodes members_of(Builder *b, Node *tuple);

/* ---- scatter.c, compact.c */

/* A scatter's parts, without the batch: on the axes after it. */
typedef struct Writes {
    Shape domain;
    Node *const *at;
    Node *mask;
    Nodes values;
    Combiner combiner;
    bool unique;
    bool unset; /* only the dests' types count: no element that is not written will be read */
} Writes;

Nodes scatter_nodes(Builder *b, Nodes dests, Shape shape, Writes writes);

Axes separate_axes(const Node *scatter); /* those that its writes and its cells share */

/* If `after` is `before` with some writes, those writes where the condition holds; else NULL. Unlike a select
 * of the two it needs no copy. */
Node *written_if(Builder *b, Node *condition, Node *after, Node *before);

Value *update(Builder *b, Value *array, Values indices, const char *operator, Value * value, Node *guard);
Value *compact(Builder *b, Value *value, Value *mask); /* of arrays that have the mask's shape */

/* Changes the inputs of a fold over a compacted vector to read its source, with the identity where the mask
 * is false. Gives the iota to fold along: the one given, if they read more than that vector's elements. */
Node *skip_compaction(Builder *b, Nodes inputs, Node *const *identity, Node *iota);

/* ---- foreign.c */

Nodes batch_of(Builder *b, Values arrays); /* the iotas of the batch axes that any of them varies along */
Node *blank_output(Builder *b, Type type, Shape shape, Nodes batch);
Node *holds_anywhere(Builder *b, Node *condition);

/* ---- stencil.c */

Value *read_window(Builder *b, Value *window, Value *const *indices, int count);
Value *find_boundary(Builder *b, const char *name);
Node *wrapped(Builder *b, Node *position, Node *offset, Node *period); /* for a position in 0 .. period - 1 */
