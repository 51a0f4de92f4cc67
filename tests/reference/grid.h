/* Grids: the elements of a node, in row-major order over numbered axes, which may be ragged. */
#pragma once

#include "compiler/ir/ir.h"

#include <string.h>

typedef struct Point {
    int64_t on[MAX_AXES];
} Point;

/* The axis runs from `first` for `extent` places. A ragged one has `starts` instead: for each place on the
 * axes before it, of which `extent` is then the count, and for one more, where its run begins. */
typedef struct Dimension {
    int axis;
    int64_t first, extent, *starts;
} Dimension;

typedef struct Grid {
    struct Grid *next, **link; /* in its heap */
    struct Heap *heap;
    int references;
    Type type;
    size_t element_size;
    int64_t size;
    char *data;
    Axes axes;
    int rank;
    Dimension dimensions[];
} Grid;

/* Knows all grids, so that none is lost to a throw. */
typedef struct Heap {
    Error *error;
    Grid *grids;
} Heap;

void heap_free(Heap *heap);

/* Throws unless the graph keeps a rule. */
static inline void require(Heap *heap, bool holds, const char *fault) {
    if (!holds) error_throw(heap->error, NOWHERE, "broken graph: %s", fault);
}

/* To make a grid: start one with room for `rank` axes, add them in rising order, and allocate it. */
Grid *grid_new(Heap *heap, int rank);
void grid_add_axis(Grid *grid, int axis, const Grid *extents);
void grid_add_fixed_axis(Grid *grid, int axis, int64_t place);
void grid_allocate(Grid *grid, Type type);

Grid *grid_retain(Grid *grid);
void grid_release(Grid *grid);

bool grid_same_space(const Grid *a, const Grid *b);

/* From an offset to a point, of which only the grid's axes are set. */
void grid_locate(const Grid *grid, int64_t offset, Point *point);

/* Likewise, where `point` is that of the offset before. */
static inline void grid_step(const Grid *grid, int64_t offset, Point *point) {
    const Dimension *last = offset ? &grid->dimensions[grid->rank - 1] : NULL;
    if (!last || last->starts || ++point->on[last->axis] == last->first + last->extent)
        grid_locate(grid, offset, point);
}

/* Walks a grid in order, with `i` as the offset and `point` as the Point, which the body must leave as it is.
 */
#define EACH_POINT(i, point, grid)                                                                           \
    for (int64_t i = 0; i < (grid)->size && (grid_step(grid, i, &(point)), true); i++)

/* A point outside the grid gives -1 if that is along an axis in `partial`, and otherwise throws. */
static inline int64_t grid_offset(const Grid *grid, const Point *point, Axes partial) {
    int64_t offset = 0;
    for (int d = 0; d < grid->rank; d++) {
        const Dimension *dimension = &grid->dimensions[d];
        int64_t start = dimension->starts ? dimension->starts[offset] : offset * dimension->extent;
        int64_t extent = dimension->starts ? dimension->starts[offset + 1] - start : dimension->extent;
        int64_t place = point->on[dimension->axis];
        if (place < dimension->first || place - dimension->first >= extent) {
            require(grid->heap, partial & AXIS(dimension->axis),
                    "a position is out of range, and not partial");
            return -1;
        }
        offset = start + place - dimension->first;
    }
    return offset;
}

/* Most elements are positions, so 8 bytes go the short way. */
static inline Scalar grid_get(const Grid *grid, int64_t offset) {
    if (grid->element_size == sizeof(uint64_t)) return (Scalar){{((const uint64_t *)grid->data)[offset]}};
    return scalar_load(grid->type, grid->data + (size_t)offset * grid->element_size);
}

static inline void grid_set(Grid *grid, int64_t offset, Scalar value) {
    if (grid->element_size == sizeof(uint64_t))
        ((uint64_t *)grid->data)[offset] = value.u;
    else
        memcpy(grid->data + (size_t)offset * grid->element_size, &value, grid->element_size);
}

static inline Scalar grid_at(const Grid *grid, const Point *point) {
    return grid_get(grid, grid_offset(grid, point, 0));
}
