/* Folds, scans, scatters, sorts and loops. A device may lean on what the graph claims of a combiner, so the
 * interpreter does too: it joins the identity on both sides, and swaps operands that are said to commute. */
#include "tests/reference/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Memory that is held as a grid is. */
static void *scratch(Machine *m, int64_t count, size_t size) {
    Grid *length = hold(m, grid_new(&m->heap, 0)), *grid = hold(m, grid_new(&m->heap, 1));
    grid_allocate(length, ARR_I64);
    grid_set(length, 0, (Scalar){.i = count * (int64_t)size / (int64_t)sizeof(int64_t)});
    grid_add_axis(grid, 0, length);
    grid_allocate(grid, ARR_I64);
    return grid->data;
}

static void read_tuple(Grid *const *grids, int width, const Point *point, Scalar *tuple) {
    for (int k = 0; k < width; k++) tuple[k] = grid_at(grids[k], point);
}

/* ---- Combiners */

typedef struct Joiner {
    Machine *m;
    const Node *owner;
    Combiner combiner;
    int width;
    const Point *point; /* in the batch */
} Joiner;

/* `out` may be either operand. */
static void join(const Joiner *j, const Scalar *left, const Scalar *right, Scalar *out) {
    Machine *m = j->m;
    int held = m->held.count;
    Grid *variables[2 * j->width], *results[j->width];
    for (int k = 0; k < 2 * j->width; k++) {
        variables[k] = hold(m, grid_new(&m->heap, 0));
        grid_allocate(variables[k], j->combiner.results[k % j->width]->is.type);
        grid_set(variables[k], 0, ((k < j->width) != j->combiner.commutes ? left : right)[k % j->width]);
    }
    Frame frame;
    enter_frame(m, &frame, j->owner, variables);
    for (int k = 0; k < j->width; k++) {
        EACH_AXIS (axis, j->combiner.results[k]->axes) frame.pins.point.on[axis] = j->point->on[axis];
        frame.pins.axes |= j->combiner.results[k]->axes;
    }
    interpret_all(m, j->combiner.results, j->width, results);
    read_tuple(results, j->width, j->point, out);
    leave_frame(m, &frame);
    release_held(m, held);
}

/* Folds one or more tuples in pairwise order, so that floats stay accurate. */
static void fold(const Joiner *j, const Scalar *tuples, int64_t count, Scalar *total) {
    if (count == 1) {
        memcpy(total, tuples, (size_t)j->width * sizeof(Scalar));
        return;
    }
    Scalar right[j->width];
    fold(j, tuples, count / 2, total);
    fold(j, tuples + count / 2 * j->width, count - count / 2, right);
    join(j, total, right, total);
}

/* Folds likewise, and replaces each tuple by its prefix, of which `before` is the part to the left. */
static void scan(const Joiner *j, Scalar *tuples, int64_t count, const Scalar *before, Scalar *total) {
    size_t bytes = (size_t)j->width * sizeof(Scalar);
    if (count == 1) {
        memcpy(total, tuples, bytes);
        if (j->owner->is.flags & EXCLUSIVE)
            memcpy(tuples, before, bytes);
        else
            join(j, before, total, tuples);
        return;
    }
    Scalar middle[j->width], right[j->width];
    scan(j, tuples, count / 2, before, total);
    join(j, before, total, middle);
    scan(j, tuples + count / 2 * j->width, count - count / 2, middle, right);
    join(j, total, right, total);
}

/* ---- Folds and scans */

static void reduce_row(const Joiner *j, Grid *const *inputs, Point *point, int64_t count, Grid **out) {
    int axis = ir_as_reduction(j->owner).iota->is.number, width = j->width;
    Scalar *row = scratch(j->m, (count + 2) * width, sizeof(Scalar)), *tuples = row + width, total[width];
    for (int k = 0; k < width; k++) row[k] = tuples[count * width + k] = j->combiner.identity[k]->is.value;
    for (int64_t i = 0; i < count; i++) {
        point->on[axis] = i;
        read_tuple(inputs, width, point, tuples + i * width);
    }
    if (j->owner->is.kind == NODE_FOLD) {
        fold(j, row, count + 2, total);
        for (int k = 0; k < width; k++) grid_set(out[k], grid_offset(out[k], point, 0), total[k]);
        return;
    }
    scan(j, tuples, count, row, total);
    for (int64_t i = 0; i < count; i++) {
        point->on[axis] = i;
        for (int k = 0; k < width; k++)
            grid_set(out[k], grid_offset(out[k], point, 0), tuples[i * width + k]);
    }
}

void run_reduction(Machine *m, const Node *node, Grid **out) {
    Reduction r = ir_as_reduction(node);
    int width = node->is.width, axis = r.iota->is.number;
    Grid *inputs[width], *extent = interpret(m, ir_extent(r.iota));
    interpret_all(m, r.inputs, width, inputs);
    require(&m->heap, node->is.kind == NODE_FOLD || !extent->axes, "a scan's axis is ragged");
    for (int k = 0; k < width; k++) {
        require(&m->heap, ir_is_const(r.combiner.identity[k]), "an identity is not a constant");
        require(&m->heap, r.combiner.results[k]->axes >> axis == 0, "a combiner varies outside its batch");
        out[k] = new_grid(m, node, inputs[k]->type);
    }
    Point point;
    EACH_POINT (i, point, out[0]) {
        if (node->is.kind == NODE_SCAN && point.on[axis] > 0) continue;
        int held = m->held.count;
        int64_t count = grid_at(extent, &point).i;
        require(&m->heap, count >= 0, "an extent is negative");
        Point along = point;
        reduce_row(&(Joiner){m, node, r.combiner, width, &along}, inputs, &along, count, out);
        release_held(m, held);
    }
}

/* ---- Sorts and scatters */

typedef struct Keyed {
    uint64_t key;
    int64_t place;
} Keyed;

static int by_key_then_place(const void *left, const void *right) {
    const Keyed *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : (a->place > b->place) - (a->place < b->place);
}

/* Rises as a sort's results do. Every float is exactly a double. */
static uint64_t sort_key(Type type, Scalar value, bool descending) {
    uint64_t top = (uint64_t)1 << 63, key = type_in(type, SIGNED) ? value.u ^ top : value.u;
    if (type_in(type, FLOATS | HALVES)) {
        Scalar wide = {.f64 = scalar_to_double(type, value) + 0.0};
        if (isnan(wide.f64)) return UINT64_MAX;
        key = wide.f64 < 0 ? ~wide.u : wide.u | top;
    }
    return descending ? ~key : key;
}

void run_sort(Machine *m, const Node *node, Grid **out) {
    Grid *keys = interpret(m, node->in[0]), *extent = interpret(m, ir_extent(node->in[1]));
    require(&m->heap, !extent->axes && node->axes >> node->in[1]->is.number == 1,
            "a sort is not of plain rows");
    keys = fill_grid(m, new_grid(m, node, keys->type), keys);
    out[0] = new_grid(m, node, keys->type);
    out[1] = new_grid(m, node, ARR_I64);
    int64_t length = grid_get(extent, 0).i;
    Keyed *row = scratch(m, length, sizeof *row);
    for (int64_t first = 0; first < out[0]->size; first += length) {
        for (int64_t i = 0; i < length; i++)
            row[i] = (Keyed){sort_key(keys->type, grid_get(keys, first + i), node->is.flags & DESCENDING), i};
        qsort(row, (size_t)length, sizeof *row, by_key_then_place);
        for (int64_t i = 0; i < length; i++) {
            grid_set(out[0], first + i, grid_get(keys, first + row[i].place));
            grid_set(out[1], first + i, (Scalar){.i = row[i].place});
        }
    }
}

static Grid *scatter_domain(Machine *m, const Node *node, const Scatter *s) {
    Node *iotas[MAX_AXES];
    Axes axes = 0, used = s->mask->axes;
    for (int d = 0; d < s->domain_rank; d++) {
        iotas[s->domain[d]->is.number] = s->domain[d];
        axes |= AXIS(s->domain[d]->is.number);
    }
    for (int d = 0; d < s->rank; d++) used |= s->at[d]->axes;
    for (int k = 0; k < s->width; k++) used |= s->values[k]->axes;
    require(&m->heap, !(used & ~axes), "a scatter's operand varies outside its domain");
    return new_space(m, node, iotas, axes);
}

/* Lists each write as an offset in `dest` and an offset in `domain`, in that order. Gives their count. */
static int64_t list_writes(Machine *m, const Scatter *s, const Grid *domain, const Grid *dest,
                           Keyed *writes) {
    Grid *at[s->rank + 1], *mask = interpret(m, s->mask);
    interpret_all(m, s->at, s->rank, at);
    int64_t count = 0;
    Point point, there;
    EACH_POINT (i, point, domain) {
        for (int d = 0; d < s->rank; d++) there.on[s->shape[d]->is.number] = grid_at(at[d], &point).i;
        int64_t cell = grid_offset(dest, &there, dest->axes);
        if (cell >= 0 && grid_at(mask, &point).u) writes[count++] = (Keyed){(uint64_t)cell, i};
    }
    qsort(writes, (size_t)count, sizeof *writes, by_key_then_place);
    return count;
}

/* Applies all the writes to one cell. */
static void write_cell(Machine *m, const Node *node, const Grid *domain, const Keyed *writes, int64_t count,
                       Grid **out) {
    Scatter s = ir_as_scatter(node);
    require(&m->heap, count == 1 || !s.unique, "two writes of a unique scatter meet");
    int held = m->held.count;
    int64_t cell = (int64_t)writes->key;
    Scalar *tuples = scratch(m, (count + 1) * s.width, sizeof(Scalar)), total[s.width];
    Grid *values[s.width];
    interpret_all(m, s.values, s.width, values);
    for (int k = 0; k < s.width; k++) tuples[k] = grid_get(out[k], cell);
    Point point;
    for (int64_t i = 0; i < count; i++) {
        grid_locate(domain, writes[i].place, &point);
        read_tuple(values, s.width, &point, tuples + (i + 1) * s.width);
    }
    if (s.combiner.width) fold(&(Joiner){m, node, s.combiner, s.width, &point}, tuples, count + 1, total);
    for (int k = 0; k < s.width; k++)
        grid_set(out[k], cell, s.combiner.width ? total[k] : tuples[count * s.width + k]);
    release_held(m, held);
}

void run_scatter(Machine *m, const Node *node, Grid **out) {
    Scatter s = ir_as_scatter(node);
    for (int k = 0; k < s.width; k++) {
        Grid *dest = interpret(m, s.dests[k]);
        out[k] = fill_grid(m, new_grid(m, node, dest->type), dest);
        interpret(m, s.values[k]); /* it may fail, though nothing is written */
    }
    Grid *domain = scatter_domain(m, node, &s);
    Keyed *writes = scratch(m, domain->size, sizeof *writes);
    int64_t count = list_writes(m, &s, domain, out[0], writes);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && writes[end].key == writes[first].key) end++;
        write_cell(m, node, domain, writes + first, end - first, out);
    }
}

/* ---- Loops */

/* Gives the variables new values, which are not held. Those with no axes go first, as they may be extents. */
static void assign(Machine *m, Frame *frame, const Loop *loop, Grid *const *values) {
    for (int with_axes = 0; with_axes < 2; with_axes++) {
        for (int k = 0; k < loop->width; k++) {
            const Node *var = loop->vars[k];
            if ((var->axes != 0) != with_axes) continue;
            Grid *grid = new_grid(m, var, var->is.type);
            bool same = grid_same_space(grid, values[k]);
            frame->variables[k] = grid_retain(same ? values[k] : fill_grid(m, grid, values[k]));
        }
        frame->stamp = ++m->clock;
    }
}

static bool any(const Grid *flags) {
    for (int64_t i = 0; i < flags->size; i++)
        if (grid_get(flags, i).u) return true;
    return false;
}

static void require_rest(Machine *m, const Grid *running, const Grid *before, const Grid *after) {
    if (!running->axes || !before->axes) return;
    require(&m->heap, !(running->axes & ~before->axes), "a loop's variable lacks a batch axis");
    require(&m->heap, grid_same_space(before, after), "an extent changes in a loop with a batch");
    Point point;
    EACH_POINT (i, point, before) {
        if (grid_at(running, &point).u) continue;
        Scalar old = grid_get(before, i), new = grid_get(after, i);
        require(&m->heap, memcmp(old.words, new.words, sizeof old) == 0,
                "a turn changes an element that has stopped");
    }
}

static void turn(Machine *m, Frame *frame, const Loop *loop) {
    int held = m->held.count;
    Grid *before[loop->width], *nexts[loop->width];
    interpret_all(m, loop->nexts, loop->width, nexts);
    for (int k = 0; k < loop->width; k++) before[k] = hold(m, frame->variables[k]);
    assign(m, frame, loop, nexts);
    for (int k = 0; k < loop->width; k++) require_rest(m, before[0], before[k], frame->variables[k]);
    release_held(m, held);
}

/* A sequence runs in $ARR_CHUNKS chunks, or three, unless it has fewer elements. */
static Grid *chunk_size(Machine *m, const Loop *loop, const Grid *length) {
    const char *setting = getenv("ARR_CHUNKS");
    int64_t chunks = setting ? strtoll(setting, NULL, 10) : 0;
    Grid *size = new_grid(m, loop->inits[CHUNK_SIZE], ARR_I64);
    grid_set(size, 0, (Scalar){.i = grid_get(length, 0).i / (chunks > 0 ? chunks : 3) + 1});
    return size;
}

void run_loop(Machine *m, const Node *node, Grid **out) {
    Loop loop = ir_as_loop(node);
    Grid *inits[loop.width];
    interpret_all(m, loop.inits, loop.width, inits);
    if (loop.chunked) inits[CHUNK_SIZE] = chunk_size(m, &loop, inits[CHUNK_LENGTH]);
    Frame frame;
    enter_frame(m, &frame, node, out);
    assign(m, &frame, &loop, inits);
    while (any(out[0])) turn(m, &frame, &loop);
    leave_frame(m, &frame);
    for (int k = 0; k < loop.width; k++) hold(m, out[k]);
}
