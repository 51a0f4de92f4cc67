/* Where the elements of a view lie in memory, for libraries that take an address and strides. */
#pragma once

#include "compiler/compilation.h"

typedef struct Layout {
    Node *memory;                     /* a parameter or a store */
    Node *offset, *strides[MAX_AXES]; /* in elements; 0 along an axis that the view lacks */
} Layout;

/* Tells whether `view` takes even steps through an array, which is in memory or else is no larger than the
 * view. It must not be ragged. */
bool find_layout(Compilation *c, Graph *g, Node *view, Layout *layout);

/* Whether an index has all its source's elements, in their order. */
bool is_reshape(Compilation *c, const Node *index);

/* The stride of some of `shape`'s axes taken as one, or NULL if they do not lie so. */
Node *joint_stride(Compilation *c, Graph *g, const Layout *layout, const Node *shape, Axes axes);

Node *joint_extent(Graph *g, const Node *shape, Axes axes);
