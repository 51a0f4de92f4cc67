/* The builder: arr's one type checker, which turns operations on values into a graph. Scripts and the C API
 * make the same calls, and neither needs to see a node.
 *
 * Any call may throw on the builder's error, at the place last given to build_at. After a throw the builder
 * is good for nothing. Values live as long as its graph does, and the arrays and strings given to it are
 * copied. */
#pragma once

#include "compiler/ir/ir.h"

typedef struct Builder Builder;
typedef const struct Value Value;

/* Finds a function of frontend/library, or gives NULL. The library's own names begin with `_`. */
typedef struct Library {
    Value *(*find)(Builder *b, const char *name, void *env);
    void *env;
} Library;

struct Builder {
    Graph *graph;
    Arena *arena; /* the graph's */
    Error *error;
    Library library;
    bool across_ranks; /* passes that are built now are shared among ranks, where they can be */

    /* The rest is the builder's own. */
    int depth;             /* the batch axes: those of the enclosing `map`s and `generate`s */
    Node *batch[MAX_AXES]; /* their iotas */
    int level;             /* the enclosing loops and combiners */
    uint64_t private;      /* the levels among those that each element of the batch runs by itself */
    int calls;             /* the enclosing calls */
    int frame, frames;     /* the serial numbers of the innermost call and of the latest */
    struct Guard *guard;   /* the innermost condition under which code runs */
    struct Guard *turn;    /* that of the innermost loop of this call */
    Node *asserted;        /* NULL, or a true bool that has under it this lambda's or turn's assertions */
    bool deferring;        /* an array guards this code, and will meet its failures only afterwards */
    int assertions;        /* how many have been made that might fail */
    Map names, facts;      /* what build_lookup gave; what is known of extents */
    Map passes;            /* what is known of chunked loops, by binder */
    int gathers;           /* from the ranks, so far */
    size_t data_bytes;     /* of the arena, those that hold tables, which are data and not program */
    Function function;
};

void builder_init(Builder *b, Graph *graph, Error *error, Library library); /* does graph_init too */

/* Sets the place of the errors, at compile time and run time, of what is built next, and gives the old one.
 * Library code leaves it alone, so that its errors point at the user's call. */
Loc build_at(Builder *b, Loc loc);
[[noreturn]] void build_fail(Builder *b, const char *format, ...) PRINTF_LIKE(2);

/* Fails if building has taken more memory than it may. Making a value does this too. */
void build_check_memory(Builder *b);

/* ---- Values */

typedef enum ValueKind {
    VALUE_ARRAY, /* of any rank, so numbers too */
    VALUE_TUPLE,
    VALUE_FUNCTION,
    VALUE_TYPE,
    VALUE_STRING,
    VALUE_NONE,
    VALUE_SLICE,
    VALUE_BOUNDARY,
    VALUE_WINDOW, /* what a stencil gives its function */
    VALUE_SEQUENCE,
} ValueKind;

typedef struct Arguments {
    int count;
    Value *const *values;
    const char *const *names; /* NULL, or a name for each value: NULL for one given by position */
} Arguments;

typedef Value *Callback(Builder *b, Arguments arguments, void *env);

struct Value {
    ValueKind kind;
    Type type;        /* of an array's elements; or the type that this is */
    const char *text; /* a string, or a function's name */

    /* An array. Its axes are numbered depth .. depth + rank - 1, and the node may lack any of them. */
    Node *node;
    int depth, rank;
    Node *const *extents;
    bool weak;     /* an untyped number, held as i64, f64 or c128 until it meets a type */
    bool constant; /* in the language's sense: never a size, an index or a var, however well known */

    int count; /* a tuple's members; or the parts of a slice, a boundary or a window */
    Value *const *items;
    int leaves, nesting; /* of a tuple: all that is not a tuple under it, and how deep that goes */

    Callback *callback;
    void *env;
};

Value *build_int(Builder *b, int64_t value);      /* untyped, as are the next three */
Value *build_natural(Builder *b, uint64_t value); /* an integer literal, which may pass the largest i64 */
Value *build_float(Builder *b, double value);
Value *build_complex(Builder *b, double real, double imaginary);
Value *build_bool(Builder *b, bool value);
Value *build_scalar(Builder *b, Type type, Scalar value);

/* An untyped constant with a suffix, which it must fit. Negate first: -128i8 fits. */
Value *build_suffixed(Builder *b, Value *literal, Type type);

/* Constant elements, row-major. */
Value *build_table(Builder *b, Type type, const void *elements, const int64_t *shape, int rank);

Value *build_array(Builder *b, Value *const *items, int count); /* [a, b] */
Value *build_tuple(Builder *b, Value *const *items, int count);
Value *build_string(Builder *b, const char *text);
Value *build_type(Builder *b, Type type);
Value *build_none(Builder *b);
Value *build_slice(Builder *b, Value *start, Value *stop, Value *step); /* NULL for a part left out */
Value *build_function(Builder *b, const char *name, Callback *callback, void *env);

/* For messages: "f32[_, 3]", "a function". */
const char *build_describe(Builder *b, Value *value);

/* ---- Calls */

/* What a name means if the program does not define it, or NULL. A name always gives the same pointer. It
 * knows the types, `true false nan inf pi None`, the boundaries, the primitives, the library, and each
 * operator by its spelling: "+", "@", "&&", "!". "-" takes one operand or two. Keep names that begin with `_`
 * from users. */
Value *build_lookup(Builder *b, const char *name);

/* Adds all that build_lookup knows, but for the library's. */
typedef LIST(const char *) Spellings;
void list_builder_names(Arena *arena, Spellings *names);

/* Calls a function, or converts to a type. Calls nested past a limit are refused, which stops any
 * recursion. A callback may give NULL for no value, which becomes None. The place is restored. */
Value *build_call(Builder *b, Value *function, Arguments arguments);

/* Calls what build_lookup finds, with arguments by position: CALL(b, "+", x, y). */
Value *build_apply(Builder *b, const char *name, Value *const *values, int count);
#define CALL(b, name, ...)                                                                                   \
    build_apply(b, name, (Value *[]){__VA_ARGS__}, (int)(sizeof((Value *[]){__VA_ARGS__}) / sizeof(Value *)))

/* Matches arguments to parameters, by position and then by name, and leaves NULL in `bound` for those not
 * given. The first `required` must be. One tuple stands for that many arguments, if they are two or more. A
 * parameter with a NULL name can be given only by position. */
void build_bind(Builder *b, const char *function, const char *const *names, int count, int required,
                Arguments arguments, Value **bound);

/* Calls what the host has registered as `name`. The result has the types and shapes of `like`. */
Value *build_foreign(Builder *b, const char *name, Value *const *arguments, int count, Value *like);

/* ---- Parts */

Value *build_member(Builder *b, Value *tuple, int64_t place); /* t.0 */

/* The members of a tuple, or the slices along an array's leading axis; either way there must be `count`. */
Value *const *build_unpack(Builder *b, Value *value, int count);

/* An index is an integer or bool array, a slice or None. */
Value *build_index(Builder *b, Value *array, Value *const *indices, int count);

/* `array` after `array[indices] = value`, or `+=` if `operator` is "+". */
Value *build_update(Builder *b, Value *array, Value *const *indices, int count, const char *operator,
                    Value * value);

/* ---- Declared types */

/* The extent that a size name in a type binds to: of axis `axis`, for a type of `rank` axes. `what` names the
 * thing in messages: "parameter x of f", "the result of f". */
Value *build_size(Builder *b, Value *value, int axis, int rank, const char *what);

/* Widens and broadcasts to type[extents]. Bind all the type's new size names first. */
Value *build_coerce(Builder *b, Value *value, Type type, Value *const *extents, int rank, const char *what);

/* An element of a sequence, good only for its type and shape. */
Value *build_element_like(Builder *b, Value *sequence);

/* ---- The entry function */

/* The extent of an argument. Bind each size name to the first that it names, before any build_parameter. */
Value *build_argument_size(Builder *b, int number, int axis);

/* Argument `number`, whose extents are checked before each run. A NULL extent, or NULL for all, may be
 * anything. Declare every argument, used or not. */
Value *build_parameter(Builder *b, int number, const char *name, Type type, Value *const *extents, int rank);
Value *build_untyped(Builder *b, Value *number); /* an argument that adapts as a literal does */

/* The slices of an argument along its first axis, as a sequence that is read once. */
Value *build_sequence_parameter(Builder *b, Value *argument, const char *name);
Value *build_sequence_of_tuples(Builder *b, Value *const *sequences, int count);

/* The results are the arrays in `result`, with tuples flattened in order and sequences stacked; None is no
 * result. */
Function *build_finish(Builder *b, const char *name, Value *result);

/* ---- Variables and control */

/* A `var`. It holds an array or a tuple of them, and only the call that declared it may assign to it. */
typedef struct Variable Variable;

Variable *build_variable(Builder *b, const char *name, Value *first);
Value *build_read(Builder *b, Variable *variable);
void build_assign(Builder *b, Variable *variable, Value *value); /* for `x += v`, give it x + v */
void build_assign_at(Builder *b, Variable *variable, Value *const *indices, int count, const char *operator,
                     Value * value); /* as build_update */

/* Code that the builder runs when it is ready, perhaps more than once. It gives NULL if it has no value. Only
 * the body of a `for` gets an `element`. */
typedef struct Block {
    Value *(*run)(Builder *b, Value *element, void *env);
    void *env;
} Block;

/* Runs both blocks, each under its guard; `otherwise` may be zeroed. Gives NULL unless both give a value, so
 * a statement's blocks should give none. With `prune`, for library code, a constant condition runs only its
 * side. */
Value *build_if(Builder *b, Value *condition, Block then, Block otherwise, bool prune);

/* where(), && and ||, for a caller that has yet to evaluate the guarded operands. The functions that
 * build_lookup gives under those names guard operands that are already evaluated, but share less work. */
Value *build_where(Builder *b, Value *condition, Block then, Block otherwise);
Value *build_and(Builder *b, Value *left, Block right);
Value *build_or(Builder *b, Value *left, Block right);

/* `changed` lists, once each, the variables from outside the loop that it assigns to. */
void build_while(Builder *b, Variable *const *changed, int count, Block condition, Block body);
void build_for(Builder *b, Variable *const *changed, int count, Value *array, Block body);

/* Runs a block as if no lambda, loop or guard enclosed this place, so that its value can be used anywhere. */
Value *build_outermost(Builder *b, Block block);

/* These return, and what is built after them in the turn has no effect where they were reached. Outside a
 * loop of the same call they are errors. */
void build_break(Builder *b);
void build_continue(Builder *b);

void build_assert(Builder *b, Value *condition, const char *message);
