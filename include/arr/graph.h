/* Building programs from C. Include <arr/arr.h>, which has the rest.
 *
 *     arr_graph *g = arr_graph_new();
 *     arr_val x = arr_param(g, "x", "f32[n]");
 *     arr_program *program = arr_compile(context, g, arr_sum(g, arr_mul(g, x, x)));
 *     arr_graph_free(g);
 *
 * Each call means what the same words mean in a script. The graph owns its values, and copies all strings and
 * lists. The first error sticks: later calls give NULL, and arr_compile reports it, so check only there. One
 * thread uses a graph at a time. */
#ifndef ARR_GRAPH_H
#define ARR_GRAPH_H

#include <arr/program.h>

#ifdef __cplusplus
#include <initializer_list>
extern "C" {
#endif

typedef struct arr_graph arr_graph;

/* Any value of the language: an array, a number, a tuple, a function, a type or a slice. */
typedef const struct arr_value *arr_val;

typedef struct arr_list {
    const arr_val *items;
    int count;
} arr_list;

/* ARR_LIST(a, b, c) is a list to pass straight to a call. */
#ifdef __cplusplus
#define ARR_LIST(...) arr_list_of({__VA_ARGS__})
#else
#define ARR_LIST(...)                                                                                        \
    ((arr_list){(arr_val[]){__VA_ARGS__}, (int)(sizeof((arr_val[]){__VA_ARGS__}) / sizeof(arr_val))})
#endif

/* ---- Graphs */

/* Gives NULL with no memory, which the other calls take as a graph that has failed. */
ARR_API arr_graph *arr_graph_new(void);

/* Programs keep their graph alive, so it may be freed once it is compiled. */
ARR_API void arr_graph_free(arr_graph *g);

/* The message of the first error, or NULL. */
ARR_API const char *arr_graph_error(const arr_graph *g);

/* The program that gives `result`, an array or a tuple of them. Its arguments must have exactly the declared
 * types and ranks. Nothing can be added to the graph afterwards, but the same result may be compiled for
 * other contexts. */
ARR_API arr_program *arr_compile(arr_context *context, arr_graph *g, arr_val result);

/* The program's next parameter, with a type such as "i64", "f32[m, n]" or "u8[n + 1, 3]". A name in the
 * brackets is an earlier parameter, or else a size, which is checked wherever it recurs. */
ARR_API arr_val arr_param(arr_graph *g, const char *name, const char *type);

/* ---- Constants and names */

/* Untyped numbers, which take the type of what they meet; and a bool. */
ARR_API arr_val arr_int(arr_graph *g, int64_t value);
ARR_API arr_val arr_float(arr_graph *g, double value);
ARR_API arr_val arr_complex(arr_graph *g, double real, double imaginary);
ARR_API arr_val arr_bool(arr_graph *g, bool value);

/* A constant array with these row-major elements. Large data is better passed as an argument. */
ARR_API arr_val arr_constant(arr_graph *g, arr_type type, int rank, const int64_t *shape, const void *data);

/* What a name means: a parameter or a size, or anything built in, such as "sqrt", "+", "f32", "wrap" or
 * "None". */
ARR_API arr_val arr_name(arr_graph *g, const char *name);

/* The value of source text, which sees the same names: "n // 2", or "(a, b) => a * b + 1". */
ARR_API arr_val arr_expr(arr_graph *g, const char *text);

/* The rank of an array, or -1 for any other value; and words for a value, such as "f32[_, 3]". */
ARR_API int arr_rank(arr_graph *g, arr_val value);
ARR_API const char *arr_describe(arr_graph *g, arr_val value);

/* ---- Functions */

/* Runs while the graph is being built, perhaps more than once, on values that stand for all that it will see
 * at run time. It may use values from outside, but those that it makes leave only through its result. It must
 * return: no longjmp, and no C++ exception. */
typedef arr_val arr_callback(arr_graph *g, const arr_val *v, void *env);

/* A function of `arity` arguments. `env` must stay valid for as long as the function is used in building. */
ARR_API arr_val arr_lambda(arr_graph *g, int arity, arr_callback *callback, void *env);

/* Calls a function value; or what `name` means, which reaches every operator and function of the language:
 * ARR_CALL(g, "mean", x, arr_named(g, "axis", arr_int(g, 0))). */
ARR_API arr_val arr_apply(arr_graph *g, arr_val function, arr_list arguments);
ARR_API arr_val arr_call(arr_graph *g, const char *name, arr_list arguments);
#define ARR_CALL(g, name, ...) arr_call(g, name, ARR_LIST(__VA_ARGS__))

/* The function that a declaration such as "foreign fn f(x: f32[n]) -> f32[n]" makes, with what is registered
 * on `context` to implement it. That must be the same for the whole graph, and must last until it is
 * compiled. */
ARR_API arr_val arr_foreign_fn(arr_graph *g, const arr_context *context, const char *declaration);

/* `name=value`, for the arguments of a call. */
ARR_API arr_val arr_named(arr_graph *g, const char *name, arr_val value);

/* ---- Tuples, array literals and indexing */

ARR_API arr_val arr_tuple(arr_graph *g, arr_list members);          /* (a, b) */
ARR_API arr_val arr_member(arr_graph *g, arr_val tuple, int place); /* t.0 */
ARR_API arr_val arr_array_of(arr_graph *g, arr_list items);         /* [a, b]; a shape is one of these */

/* start:stop:step, with NULL for a part that is left out. */
ARR_API arr_val arr_slice(arr_graph *g, arr_val start, arr_val stop, arr_val step);

/* a[i, j]. An index is an integer, an array of them, a mask, a slice or None. */
ARR_API arr_val arr_index(arr_graph *g, arr_val a, arr_list indices);

/* What `a` would be after a[i, j] = value, if `operation` is NULL; or after a[i, j] += value, if it is "+".
 */
ARR_API arr_val arr_update(arr_graph *g, arr_val a, arr_list indices, const char *operation, arr_val value);

/* ---- Control, on whole arrays and inside lambdas alike. A loop's state is an array or a tuple of them. */

/* The value of one of the callbacks, which get no arguments. The other cannot fail at run time. */
ARR_API arr_val arr_if(arr_graph *g, arr_val condition, arr_callback *then, arr_callback *otherwise,
                       void *env);

/* The state after a turn for each slice of `a`. `body` gets the state and the slice, and gives the next
 * state. */
ARR_API arr_val arr_for(arr_graph *g, arr_val a, arr_val state, arr_callback *body, void *env);

/* The first state for which `condition` is false. Both callbacks get the state. */
ARR_API arr_val arr_while(arr_graph *g, arr_val state, arr_callback *condition, arr_callback *body,
                          void *env);

/* Ends the innermost loop with this state, which it also gives. Call it from a branch of an arr_if in the
 * loop's body. */
ARR_API arr_val arr_break(arr_graph *g, arr_val state);

/* Makes a run fail with `message` if it gets here and the condition is false. */
ARR_API void arr_assert(arr_graph *g, arr_val condition, const char *message);

/* ---- Short forms of arr_call */

ARR_API arr_val arr_add(arr_graph *g, arr_val a, arr_val b);       /* + */
ARR_API arr_val arr_sub(arr_graph *g, arr_val a, arr_val b);       /* - */
ARR_API arr_val arr_mul(arr_graph *g, arr_val a, arr_val b);       /* * */
ARR_API arr_val arr_div(arr_graph *g, arr_val a, arr_val b);       /* / */
ARR_API arr_val arr_floor_div(arr_graph *g, arr_val a, arr_val b); /* // */
ARR_API arr_val arr_mod(arr_graph *g, arr_val a, arr_val b);       /* % */
ARR_API arr_val arr_pow(arr_graph *g, arr_val a, arr_val b);       /* ** */
ARR_API arr_val arr_matmul(arr_graph *g, arr_val a, arr_val b);    /* @ */
ARR_API arr_val arr_eq(arr_graph *g, arr_val a, arr_val b);        /* == */
ARR_API arr_val arr_ne(arr_graph *g, arr_val a, arr_val b);        /* != */
ARR_API arr_val arr_lt(arr_graph *g, arr_val a, arr_val b);        /* < */
ARR_API arr_val arr_le(arr_graph *g, arr_val a, arr_val b);        /* <= */
ARR_API arr_val arr_gt(arr_graph *g, arr_val a, arr_val b);        /* > */
ARR_API arr_val arr_ge(arr_graph *g, arr_val a, arr_val b);        /* >= */
ARR_API arr_val arr_and(arr_graph *g, arr_val a, arr_val b);       /* && */
ARR_API arr_val arr_or(arr_graph *g, arr_val a, arr_val b);        /* || */
ARR_API arr_val arr_neg(arr_graph *g, arr_val a);                  /* - */
ARR_API arr_val arr_not(arr_graph *g, arr_val a);                  /* ! */
ARR_API arr_val arr_cast(arr_graph *g, arr_type type, arr_val a);  /* f32(a) */

/* Each of these is the language's function of that name, with its defaults. */
ARR_API arr_val arr_abs(arr_graph *g, arr_val a);
ARR_API arr_val arr_sqrt(arr_graph *g, arr_val a);
ARR_API arr_val arr_exp(arr_graph *g, arr_val a);
ARR_API arr_val arr_log(arr_graph *g, arr_val a);
ARR_API arr_val arr_min(arr_graph *g, arr_val a, arr_val b);
ARR_API arr_val arr_max(arr_graph *g, arr_val a, arr_val b);
ARR_API arr_val arr_where(arr_graph *g, arr_val condition, arr_val a, arr_val b);
ARR_API arr_val arr_shape(arr_graph *g, arr_val a);
ARR_API arr_val arr_len(arr_graph *g, arr_val a);
ARR_API arr_val arr_range(arr_graph *g, arr_val n);
ARR_API arr_val arr_fill(arr_graph *g, arr_val shape, arr_val value);
ARR_API arr_val arr_generate(arr_graph *g, arr_val shape, arr_val f);
ARR_API arr_val arr_reshape(arr_graph *g, arr_val a, arr_val shape);
ARR_API arr_val arr_transpose(arr_graph *g, arr_val a);
ARR_API arr_val arr_map(arr_graph *g, arr_val f, arr_val a);
ARR_API arr_val arr_zip_with(arr_graph *g, arr_val f, arr_val a, arr_val b);
ARR_API arr_val arr_fold(arr_graph *g, arr_val f, arr_val z, arr_val a);
ARR_API arr_val arr_scan(arr_graph *g, arr_val f, arr_val z, arr_val a);
ARR_API arr_val arr_sum(arr_graph *g, arr_val a);
ARR_API arr_val arr_filter(arr_graph *g, arr_val p, arr_val a);
ARR_API arr_val arr_permute(arr_graph *g, arr_val f, arr_val dest, arr_val idx, arr_val values);
ARR_API arr_val arr_stencil(arr_graph *g, arr_val f, arr_val a, arr_val boundary);
ARR_API arr_val arr_sort(arr_graph *g, arr_val a);

#ifdef __cplusplus
}

inline arr_list arr_list_of(std::initializer_list<arr_val> items) {
    return {items.begin(), static_cast<int>(items.size())};
}
#endif

#endif
