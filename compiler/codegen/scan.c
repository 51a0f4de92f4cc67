/* Scans, where one thread walks each row. The task's sinks take each prefix as it is made. */
#include "compiler/codegen/gpu/scan.h"
#include "compiler/codegen/emitter.h"

Nodes scan_rows(const Emitter *e, Node **along) {
    const Node *scan = e->task->node;
    int place = rank_of(scan->axes & (AXIS(ir_as_reduction(scan).iota->is.number) - 1));
    Nodes rows = {0};
    for (int j = 0; j < e->task->shape.count; j++)
        if (j != place) PUSH(e->arena, rows, e->task->shape.items[j]);
    *along = e->task->shape.items[place];
    return rows;
}

Val *scan_inputs(Emitter *e, const Point *points, int count) {
    Point *own = NEW(e->arena, Point, count);
    for (int j = 0; j < count; j++) own[j] = point_of(e, e->task->node, &points[j]);
    return inputs_at(e, e->task->node, own, count);
}

void set_prefix(Emitter *e, const Point *p, const Val *prefix) {
    Point own = point_of(e, e->task->node, p);
    remember(e, e->task->node, &own, prefix);
}

Monoid scan_monoid(Emitter *e, const Point *row) {
    Point own = point_of(e, e->task->node, row);
    return (Monoid){ir_as_reduction(e->task->node).combiner, COPY(e->arena, Point, &own, 1)};
}

void scan_points(Emitter *e, const Point *points, int count, Total total, bool sinks) {
    const Node *scan = e->task->node;
    const Val *inputs = scan_inputs(e, points, count);
    for (int j = 0; j < count; j++, inputs += scan->is.width) {
        const Val *before = total_so_far(e, total);
        add_to_total(e, total, inputs);
        set_prefix(e, &points[j], scan->is.flags & EXCLUSIVE ? before : total_so_far(e, total));
    }
    if (sinks) run_sinks(e, points, count);
}

typedef struct Scanning {
    const Point *row;
    int axis;
    Total total;
} Scanning;

static void scan_some(Emitter *e, Node *const *positions, int count, int, void *env) {
    const Scanning *s = env;
    Point *points = NEW(e->arena, Point, count);
    for (int j = 0; j < count; j++) {
        points[j] = *s->row;
        points[j].at[s->axis] = positions[j];
    }
    scan_points(e, points, count, s->total, true);
}

void scan_part(Emitter *e, const Point *row, Node *first, Node *end, Total total, Unroll unroll) {
    Node *along;
    scan_rows(e, &along);
    Scanning s = {row, along->is.number, total};
    unroll.whole = false; /* constant positions would let the sinks leave the scope that has the prefixes */
    walk(e, solo(e), first, end, unroll, scan_some, &s);
}

void scan_row(Emitter *e, const Point *p, void *) {
    Node *along;
    scan_rows(e, &along);
    Node *extent = ir_extent(along);
    begin_riding(e, p);
    scan_part(e, p, ir_int(e->graph, 0), extent, new_total(e, scan_monoid(e, p), !is_short(extent)),
              gen_on_gpu(e->g) ? unroll_of(e, e->task->node, e->fold_items / 2) : (Unroll){1, 1});
    end_riding(e, 1);
}

static void visit_row(Emitter *e, Node *const *rows, int, int, void *env) {
    const Nodes *iotas = env;
    Point p = {0};
    unflatten(e, iotas->items, iotas->count, rows[0], 1, &p);
    scan_row(e, &p, NULL);
}

void launch_scan(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, SCAN_THREADS);
    if (scan_in_parallel(e)) return;
    Node *along;
    Nodes iotas = scan_rows(e, &along);
    Node *rows = ir_count(e->graph, iotas.items, iotas.count);
    walk_grid(e, rows, (Unroll){1, 1}, visit_row, &iotas);
    end_kernel(e, "scan", "a thread a row");
}
