/* Size classes. The compiler never reads a size: it asks yes-or-no questions about the example arguments, and
 * each answer becomes an assumption of the plan. So a plan serves exactly the arguments that would have led
 * to it. A plan for any size treats sizes as it does those that depend on data: the answers are only guesses.
 */
#pragma once

#include "compiler/ir/ir.h"

typedef struct Sizes {
    const Argument *arguments; /* NULL for typical ones */
    bool any_size;
    Graph graph;   /* functions of the arguments' properties alone */
    Node *assumed; /* a bool there: all the answers so far */
    Map guesses, values, answers;
} Sizes;

void sizes_init(Sizes *sizes, const Argument *arguments, bool any_size, Error *error);

/* A count: an f64 in the graph of sizes, so that products do not overflow. What depends on data is a guess.
 */
typedef struct Size {
    Node *node;
} Size;

Size size_of_number(Sizes *sizes, double number);
Size size_of_extent(Sizes *sizes, const Node *extent);
Size size_of_iotas(Sizes *sizes, Node *const *iotas, int count);
Size size_of_axes(Sizes *sizes, const Node *node, Axes axes); /* those of them that the node has */
Size size_plus(Sizes *sizes, Size a, Size b);
Size size_times(Sizes *sizes, Size a, Size b);
static inline Size size_of(Sizes *sizes, const Node *node) { return size_of_axes(sizes, node, node->axes); }

/* The questions. */
bool size_reaches(Sizes *sizes, Size size, double least);
bool size_outgrows(Sizes *sizes, Size a, Size b, double factor);     /* a > factor * b */
bool size_is_multiple(Sizes *sizes, const Node *integer, int power); /* of a power of two; false if unknown */
bool size_holds(Sizes *sizes, const Node *condition); /* a bool with no axes; false if unknown */
bool size_is_dense(Sizes *sizes, int param);
bool size_is_remote(Sizes *sizes, int param); /* it must be uploaded; false if unknown */
bool size_has_unit_stride(Sizes *sizes, int param, int axis);
int64_t size_fix(Sizes *sizes, const Node *property); /* gives its value: each one is a class of its own */

/* Whether the arguments settle the extent, so that answers about it are sure and not guesses. */
bool size_is_known(Sizes *sizes, const Node *extent);
bool size_surely_reaches(Sizes *sizes, const Node *extent, double least);

/* For reports only, since it assumes nothing. */
double size_example(Sizes *sizes, Size size);
