/* The layout and the memory of grids. */
#include "tests/reference/grid.h"
#include "tests/reference/reference.h"

#include <stdlib.h>
#include <string.h>

static const int64_t most_elements = (int64_t)1 << 29;

static void *allocate(Heap *heap, size_t bytes) {
    void *memory = malloc(bytes + 1);
    if (!memory) error_throw(heap->error, NOWHERE, "out of memory");
    return memory;
}

Grid *grid_new(Heap *heap, int rank) {
    Grid *grid = allocate(heap, sizeof *grid + (size_t)rank * sizeof(Dimension));
    *grid = (Grid){.next = heap->grids, .link = &heap->grids, .heap = heap, .references = 1, .size = 1};
    if (grid->next) grid->next->link = &grid->next;
    return heap->grids = grid;
}

static void destroy(Grid *grid) {
    for (int d = 0; d < grid->rank; d++) free(grid->dimensions[d].starts);
    free(grid->data);
    free(grid);
}

void heap_free(Heap *heap) {
    while (heap->grids) {
        Grid *grid = heap->grids;
        heap->grids = grid->next;
        destroy(grid);
    }
}

Grid *grid_retain(Grid *grid) {
    grid->references++;
    return grid;
}

void grid_release(Grid *grid) {
    if (!grid || --grid->references > 0) return;
    *grid->link = grid->next;
    if (grid->next) grid->next->link = grid->link;
    destroy(grid);
}

static void add_dimension(Grid *grid, Dimension dimension, __int128 size) {
    grid->dimensions[grid->rank++] = dimension;
    grid->axes |= AXIS(dimension.axis);
    if (size > most_elements) error_throw(grid->heap->error, NOWHERE, TOO_LARGE);
    grid->size = (int64_t)size;
}

void grid_add_fixed_axis(Grid *grid, int axis, int64_t place) {
    add_dimension(grid, (Dimension){axis, place, 1}, grid->size);
}

void grid_add_axis(Grid *grid, int axis, const Grid *extents) {
    require(grid->heap, !(extents->axes & ~grid->axes), "an extent varies along an axis that is not there");
    for (int64_t i = 0; i < extents->size; i++)
        require(grid->heap, grid_get(extents, i).i >= 0, "an extent is negative");
    if (!extents->axes) {
        int64_t extent = grid_get(extents, 0).i;
        add_dimension(grid, (Dimension){axis, 0, extent}, (__int128)grid->size * extent);
        return;
    }
    int64_t *starts = allocate(grid->heap, (size_t)(grid->size + 1) * sizeof *starts);
    __int128 size = starts[0] = 0;
    Point point;
    EACH_POINT (i, point, grid) starts[i + 1] = (int64_t)(size += grid_at(extents, &point).i);
    add_dimension(grid, (Dimension){.axis = axis, .extent = grid->size, .starts = starts}, size);
}

void grid_allocate(Grid *grid, Type type) {
    grid->type = type;
    grid->element_size = arr_type_size(type);
    grid->data = allocate(grid->heap, (size_t)grid->size * grid->element_size);
}

bool grid_same_space(const Grid *a, const Grid *b) {
    bool same = a->axes == b->axes;
    for (int d = 0; same && d < a->rank; d++) {
        const Dimension *x = &a->dimensions[d], *y = &b->dimensions[d];
        same = x->first == y->first && x->extent == y->extent && !x->starts == !y->starts &&
               (!x->starts || memcmp(x->starts, y->starts, (size_t)(x->extent + 1) * sizeof(int64_t)) == 0);
    }
    return same;
}

/* The run of a ragged axis that holds this offset. */
static int64_t find_run(const Dimension *dimension, int64_t offset) {
    int64_t low = 0, high = dimension->extent;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(dimension->starts[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}

void grid_locate(const Grid *grid, int64_t offset, Point *point) {
    for (int d = grid->rank - 1; d >= 0; d--) {
        const Dimension *dimension = &grid->dimensions[d];
        int64_t run = d == 0              ? 0
                      : dimension->starts ? find_run(dimension, offset)
                                          : offset / dimension->extent;
        int64_t start = dimension->starts ? dimension->starts[run] : run * dimension->extent;
        point->on[dimension->axis] = dimension->first + offset - start;
        offset = run;
    }
}
