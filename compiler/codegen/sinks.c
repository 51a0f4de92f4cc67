/* What a task does at each of its points: stores and scatters. */
#include "compiler/codegen/cpu/traversals.h"
#include "compiler/codegen/gpu/bins.h"
#include "compiler/codegen/gpu/combine.h"

Point point_for(const Emitter *e, Node *const *iotas, int count, const Point *p) {
    if (e->task->region->thread) return *p; /* there, axes match by number */
    Point q = {.frame = p->frame};
    for (int j = 0; j < count; j++) q.at[iotas[j]->is.number] = p->at[e->task->shape.items[j]->is.number];
    return q;
}

/* A value of each column of a panel lacks the axis that the columns run down. */
Point point_of(const Emitter *e, const Node *node, const Point *p) {
    const Task *task = e->task;
    Nodes shape = ir_shape(e->graph, node);
    Point from = *p;
    if (task->panel && task->down >= 0 && shape.count < task->shape.count)
        for (int j = task->down; j < shape.count; j++)
            from.at[task->shape.items[j]->is.number] = p->at[task->shape.items[j + 1]->is.number];
    return point_for(e, shape.items, shape.count, &from);
}

static bool is_row_value(const Task *task, const Node *node) {
    return !task->region->thread && rank_of(node->axes) < task->shape.count && !is_ridden_total(task, node);
}

static bool is_element(const Task *task, const Node *node) {
    return !is_row_value(task, node) && !is_ridden_total(task, node);
}

bool stores_row_values(const Task *task) {
    bool does = false;
    EACH (node, task->stores) does |= is_row_value(task, *node);
    return does;
}

void store_row_values(Emitter *e, const Point *rows, int count) {
    Accesses stores = {0};
    for (const Point *p = rows; p < rows + count; p++)
        EACH (node, e->task->stores)
            if (is_row_value(e->task, *node)) PUSH(e->arena, stores, (Access){*node, point_of(e, *node, p)});
    compute_and_store(e, stores);
}

void compute_and_store(Emitter *e, Accesses stores) {
    EACH (store, stores) store->value = compute(e, store->node, &store->point);
    if (gen_on_gpu(e->g))
        store_all(e, stores);
    else
        EACH (store, stores) gen_set(e->g, address_of(e, store->node, &store->point, WRITTEN), store->value);
}

/* The nodes that a scatter computes at each point. */
static Nodes operands_of(const Emitter *e, Scatter scatter) {
    Nodes nodes = {0};
    PUSH(e->arena, nodes, scatter.mask);
    for (int k = 0; k < scatter.rank; k++) PUSH(e->arena, nodes, scatter.at[k]);
    for (int i = 0; i < scatter.width; i++) PUSH(e->arena, nodes, scatter.values[i]);
    return nodes;
}

Nodes inputs_of_sinks(const Emitter *e) {
    Nodes nodes = {0};
    const Node *rider = innermost_rider(e->task->rider);
    for (int i = 0; rider && i < rider->is.width; i++) PUSH(e->arena, nodes, rider->in[i]);
    EACH (node, e->task->stores)
        if (is_element(e->task, *node))
            PUSH(e->arena, nodes, (*node)->is.kind == NODE_STORE ? (*node)->in[0] : *node);
    EACH (node, e->task->scatters) {
        Nodes operands = operands_of(e, ir_as_scatter(*node));
        EACH (operand, operands) PUSH(e->arena, nodes, *operand);
    }
    return nodes;
}

Cost cost_of_sinks(const Emitter *e) {
    Nodes nodes = inputs_of_sinks(e);
    Cost cost = cost_of_making(e->c, e->s->costs, nodes.items, nodes.count);
    EACH (node, e->task->stores) {
        int bytes = (int)arr_type_size((*node)->is.type);
        if (bytes > cost.bytes && is_element(e->task, *node)) cost.bytes = bytes;
    }
    return cost;
}

int axis_read_along(const Emitter *e) {
    EACH (each, e->task->stores) {
        const Node *node = *each;
        Cost cost = e->s->costs[(node->is.kind == NODE_STORE ? node->in[0] : node)->id];
        Axes along = cost.along & node->axes, last = node->axes ? AXIS(top_bit(node->axes)) : 0;
        if (along && cost.axes & last && !(along & last))
            return rank_of(node->axes & (AXIS(top_bit(along)) - 1));
    }
    return -1;
}

void combine_into(Emitter *e, Monoid m, const Ptr *cells, const Val *values) {
    Val *old = NEW(e->arena, Val, m.combiner.width);
    for (int i = 0; i < m.combiner.width; i++) old[i] = gen_get(e->g, cells[i]);
    const Val *next = combine(e, m, old, values);
    for (int i = 0; i < m.combiner.width; i++) gen_set(e->g, cells[i], next[i]);
}

static Point domain_point(const Emitter *e, const Node *node, const Point *p) {
    Scatter scatter = ir_as_scatter(node);
    return point_for(e, scatter.domain, scatter.domain_rank, p);
}

static bool is_surely_inside(Scatter scatter, int k) {
    return scatter.at[k]->is.kind == NODE_IOTA && ir_extent(scatter.at[k]) == ir_extent(scatter.shape[k]);
}

Write plan_write(Emitter *e, Node *node, const Point *at) {
    Scatter scatter = ir_as_scatter(node);
    Write w = {node, domain_point(e, node, at), {.frame = at->frame}};
    w.happens = element(e, scatter.mask, &w.from);
    for (int k = 0; k < scatter.rank; k++) {
        Node *place = w.cell.at[scatter.shape[k]->is.number] = position(e, scatter.at[k], &w.from),
             *extent = ir_extent(scatter.shape[k]);
        if (is_surely_inside(scatter, k)) continue;
        w.happens = gen_and(e->g, w.happens, is_within(e, place, extent, &(Point){0}));
    }
    w.values = elements(e, scatter.values, scatter.width, &w.from);
    return w;
}

Ptr *cells_of(Emitter *e, const Write *w, Sharing sharing) {
    Ptr *cells = NEW(e->arena, Ptr, w->node->is.width);
    for (int i = 0; i < w->node->is.width; i++)
        cells[i] =
            address_in(e, storage_of(e, fate_of(e->s, w->node)->outputs[i], sharing), w->node, &w->cell);
    return cells;
}

void write_alone(Emitter *e, const Write *w, const Ptr *cells, const Val *values) {
    Combiner combiner = ir_as_scatter(w->node).combiner;
    if (combiner.width) combine_into(e, (Monoid){combiner, &w->from}, cells, values);
    for (int i = 0; !combiner.width && i < w->node->is.width; i++) gen_set(e->g, cells[i], values[i]);
}

static void write_cells(Emitter *e, const Write *w) {
    if (add_to_bins(e, w->node, &w->cell, w->values)) return;
    Scatter scatter = ir_as_scatter(w->node);
    if (scatter.unique || e->task->region->thread)
        write_alone(e, w, cells_of(e, w, WRITTEN), w->values);
    else
        combine_atomically(e, (Monoid){scatter.combiner, &w->from}, cells_of(e, w, SHARED), w->values,
                           w->node, &w->cell);
}

Accesses stores_at(Emitter *e, const Point *points, int count) {
    Accesses stores = {0};
    for (const Point *p = points; p < points + count; p++)
        EACH (node, e->task->stores)
            if (is_element(e->task, *node)) PUSH(e->arena, stores, (Access){*node, point_of(e, *node, p)});
    return stores;
}

Accesses needs_of_sinks(Emitter *e, const Point *points, int count) {
    Accesses wanted = stores_at(e, points, count);
    const Node *rider = e->task->node ? NULL : innermost_rider(e->task->rider);
    for (const Point *p = points; rider && p < points + count; p++)
        for (int i = 0; i < rider->is.width; i++) PUSH(e->arena, wanted, (Access){rider->in[i], *p});
    EACH (node, e->task->scatters) {
        Nodes operands = operands_of(e, ir_as_scatter(*node));
        for (const Point *p = points; p < points + count; p++)
            EACH (operand, operands) PUSH(e->arena, wanted, (Access){*operand, domain_point(e, *node, p)});
    }
    return wanted;
}

void prefetch_sinks(Emitter *e, const Point *points, int count) {
    prefetch(e, needs_of_sinks(e, points, count));
}

void run_held_sinks(Emitter *e, const Point *points) {
    Held held = e->held;
    prepare(e, needs_of_sinks(e, points, held.lanes * held.groups));
    for (int group = 0; group < held.groups; group++, points += held.lanes)
        GEN_IF (e->g, held.exists[group]) run_sinks(e, points, held.lanes);
}

/* Whether plain writes at these points all happen or all do not, so that they are as good as stores. */
static bool go_together(Emitter *e, const Node *node, const Point *points, int count) {
    Scatter scatter = ir_as_scatter(node);
    bool together = count > 1 && scatter.unique && !scatter.combiner.width && !scatter.mask->axes &&
                    !e->task->region->thread && e->abreast <= 1 && !e->steps_rows && !e->slab;
    for (int i = 0; i < scatter.width; i++) together &= fate_of(e->s, node)->members[i] != NULL;
    for (int k = 0; together && k < scatter.rank; k++) {
        if (is_surely_inside(scatter, k)) continue;
        for (int j = 0; j < scatter.domain_rank; j++) {
            int axis = e->task->shape.items[j]->is.number;
            if (!(scatter.at[k]->axes >> scatter.domain[j]->is.number & 1)) continue;
            for (int i = 1; i < count; i++) together &= points[i].at[axis] == points->at[axis];
        }
    }
    return together;
}

static void write_together(Emitter *e, Node *node, const Point *points, int count) {
    Accesses stores = {0};
    Write w = {0};
    for (const Point *p = points; p < points + count; p++) {
        w = plan_write(e, node, p);
        for (int i = 0; i < node->is.width; i++)
            PUSH(e->arena, stores, (Access){fate_of(e->s, node)->members[i], w.cell, .value = w.values[i]});
    }
    GEN_IF (e->g, w.happens) store_all(e, stores);
}

void run_sinks(Emitter *e, const Point *points, int count) {
    if (!gen_on_gpu(e->g)) {
        run_cpu_sinks(e, points, count);
        return;
    }
    prepare(e, needs_of_sinks(e, points, count));
    compute_and_store(e, stores_at(e, points, count));
    ride(e, points, count);
    Nodes apart = {0};
    EACH (node, e->task->scatters)
        if (go_together(e, *node, points, count))
            write_together(e, *node, points, count);
        else
            PUSH(e->arena, apart, *node);
    for (const Point *p = points; p < points + count; p++)
        EACH (node, apart) {
            Write w = plan_write(e, *node, p);
            GEN_IF (e->g, w.happens) write_cells(e, &w);
        }
}
