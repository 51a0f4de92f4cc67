/* Loops inside a thread. Single numbers live in registers. If the loop has arrays, the thread runs each task
 * of the body by itself, on its own part of the state and of scratch buffers, in place wherever the old value
 * is dead. */
#include "compiler/codegen/cpu/traversals.h"
#include "compiler/codegen/gpu/gpu.h"

enum { LONGEST_LOAN = 4096, LOAN_VECTORS = 4 }; /* a loop may well touch little of a longer part */
enum { LOOP_THREADS = 64 };                     /* small blocks spread a modest batch over the device */

static Node *own_count(Emitter *e, Nodes shape, Axes fixed) {
    Node *count = ir_int(e->graph, 1);
    EACH (iota, shape)
        if (!(fixed >> (*iota)->is.number & 1)) count = index_mul(e, count, ir_extent(*iota));
    return count;
}

/* On the CPU a thread's part is one run of memory. A short one does better in single registers. */
static bool takes_vectors(Emitter *e, Nodes shape, Axes fixed) {
    return !gen_on_gpu(e->g) && !is_short(own_count(e, shape, fixed));
}

/* A single number needs only a register. On a GPU the threads' parts interleave, so that their accesses
 * coalesce. */
static Storage new_storage(Emitter *e, const Node *like, Axes fixed) {
    if (!(like->axes & ~fixed))
        return (Storage){gen_local(e->g, like->is.type, 1), fixed, ir_int(e->graph, 0), ir_int(e->graph, 1)};
    Node *size = own_count(e, ir_shape(e->graph, like), fixed);
    int slot = new_scratch(e->planner, like->is.type, index_mul(e, size, e->owners), false);
    Ptr base = slot_pointer(e, slot, like->is.type, WRITTEN);
    if (gen_on_gpu(e->g)) return (Storage){base, fixed, e->owner, e->owners};
    return (Storage){base, fixed, index_mul(e, e->owner, size), ir_int(e->graph, 1)};
}

typedef struct Copy {
    const Node *shape;
    Storage to, from; /* with no `from`, zeros */
} Copy;

static void copy_element(Emitter *e, const Point *p, void *env) {
    const Copy *copy = env;
    Val value = gen_const(e->g, copy->to.base.type, (Scalar){{0}});
    if (copy->from.base.ref) value = gen_get(e->g, address_in(e, copy->from, copy->shape, p));
    gen_set(e->g, address_in(e, copy->to, copy->shape, p), value);
}

static void copy_run(Emitter *e, Copy copy, Axes fixed, Point first) {
    EACH_AXIS (k, copy.shape->axes & ~fixed) first.at[k] = ir_int(e->graph, 0);
    Ptr from = copy.from.base.ref ? address_in(e, copy.from, copy.shape, &first) : (Ptr){0};
    Ptr to = address_in(e, copy.to, copy.shape, &first);
    gen_copy(e->g, to, from, index_value(e, own_count(e, ir_shape(e->graph, copy.shape), fixed)));
}

static Storage copy_to(Emitter *e, Copy copy, Axes fixed, const Point *p) {
    Nodes shape = ir_shape(e->graph, copy.shape);
    if (takes_vectors(e, shape, fixed))
        copy_run(e, copy, fixed, *p);
    else
        walk_serially(e, shape, fixed, p, copy_element, &copy);
    return copy.to;
}

static Storage storage_for(Emitter *e, const Node *node) {
    return storage_of(e, buffer_of(e->s, node), READ_ONLY);
}

static Storage take_storage(Emitter *e, const Node *source, Axes fixed, const Point *p) {
    bool blank = fate_of(e->s, source)->blank;
    if (!blank && can_take(e->s, e->task, source)) return storage_for(e, source);
    Copy copy = {source, new_storage(e, source, fixed), blank ? (Storage){{0}} : storage_for(e, source)};
    return copy_to(e, copy, fixed, p);
}

/* ---- The body's tasks */

static void run_point(Emitter *e, const Point *p, void *) { run_sinks(e, p, 1); }

/* Runs the task's loop for one element of its batch, and stores the single numbers that it leaves. */
static void run_element(Emitter *e, const Point *p, void *) {
    Node *node = e->task->node;
    const Val *values = run_loop(e, node, p);
    for (int i = 0; i < node->is.width; i++) {
        const Buffer *output = fate_of(e->s, node)->outputs[i];
        if (output && values[i].ref)
            gen_set(e->g, address_in(e, storage_of(e, output, WRITTEN), output->node, p), values[i]);
    }
}

static void run_task(Emitter *e, Task *task, const Point *p) {
    Axes fixed = task->region->owner->axes;
    e->task = task;
    EACH (node, task->stores) bind_storage(e, buffer_of(e->s, *node), new_storage(e, *node, fixed));
    for (int i = 0; task->kind == TASK_THREAD_LOOP && i < task->node->is.width; i++) {
        const Buffer *output = fate_of(e->s, task->node)->outputs[i];
        if (output && !is_array_state(ir_as_loop(task->node), i))
            bind_storage(e, output, new_storage(e, output->node, fixed));
    }
    EACH (take, task->takes)
        bind_storage(e, fate_of(e->s, take->tuple)->outputs[take->place],
                     take_storage(e, take->source, fixed, p));

    Node *along;
    if (task->kind == TASK_THREAD_LOOP)
        walk_serially(e, task->shape, fixed, p, run_element, NULL);
    else if (task->node)
        walk_serially(e, scan_rows(e, &along), fixed, p, scan_row, NULL);
    else if (takes_vectors(e, task->shape, fixed))
        walk_own_part(e, fixed, p);
    else
        walk_serially(e, task->shape, fixed, p, run_point, NULL);
}

/* Moves each next array into its variable's place; first aside, if it lies in another variable's. */
static void advance_arrays(Emitter *e, const Task *task, const Point *p) {
    Loop loop = ir_as_loop(task->node);
    Axes fixed = task->node->axes;
    LIST(Copy) copies = {0};
    EACH (take, task->takes) {
        const Node *var = loop.vars[take->place];
        Copy copy = {var, storage_for(e, var), storage_for(e, loop.nexts[take->place])};
        if (copy.from.base.ref == copy.to.base.ref) continue;
        EACH (other, task->takes)
            if (copy.from.base.ref == storage_for(e, loop.vars[other->place]).base.ref)
                copy.from = copy_to(e, (Copy){var, new_storage(e, var, fixed), copy.from}, fixed, p);
        PUSH(e->arena, copies, copy);
    }
    EACH (copy, copies) copy_to(e, *copy, fixed, p);
}

/* ---- Turns */

Val *read_state(Emitter *e, const Var *vars, int width) {
    Val *values = NEW(e->arena, Val, width);
    for (int i = 0; i < width; i++)
        if (vars[i].ref) values[i] = gen_get(e->g, vars[i]);
    return values;
}

static void run_turn(Emitter *e, Node *node, const Var *vars, const Point *p) {
    Loop loop = ir_as_loop(node);
    const Region *body = e->s->regions.inside[node->id];
    Task *outer = e->task;
    Val *state = read_state(e, vars, loop.width), *nexts = NEW(e->arena, Val, loop.width);
    if (!in_lanes(e)) state[0] = gen_number(e->g, ARR_BOOL, true);
    Point q = *p;
    q.frame = COPY(e->arena, Frame, (&(Frame){p->frame, node->is.binder, state, e->g->scope}), 1);

    EACH (task, body->tasks) run_task(e, *task, &q);
    if (body->end) e->task = body->end;
    for (int i = 0; i < loop.width; i++)
        if (vars[i].ref) nexts[i] = element(e, loop.nexts[i], &q);
    if (body->task) advance_arrays(e, body->task, &q);
    for (int i = 0; i < loop.width; i++)
        if (vars[i].ref) gen_set(e->g, vars[i], nexts[i]);
    e->task = outer;
}

Val *run_loop(Emitter *e, Node *node, const Point *p) {
    Gen *g = e->g;
    Loop loop = ir_as_loop(node);
    Var *vars = NEW(e->arena, Var, loop.width);
    for (int i = 0; i < loop.width; i++) {
        if (is_array_state(loop, i))
            bind_storage(e, buffer_of(e->s, loop.vars[i]),
                         storage_of(e, fate_of(e->s, node)->outputs[i], WRITTEN));
        else
            vars[i] = gen_var(
                g, gen_spread(g, element(e, loop.inits[i], p), loop.vars[i]->axes ? gen_lanes(g) : 1));
    }
    GEN_LOOP (g) {
        Val active = gen_any(g, gen_get(g, vars[0]));
        gen_while(g, gen_and(g, active, is_healthy(e))); /* after a failure, the condition may never change */
        run_turn(e, node, vars, p);
        watch_for_cancelling(e, node);
    }
    return read_state(e, vars, loop.width);
}

/* ---- A GPU's thread works on an interleaved copy of its part of the state */

typedef struct Loan {
    Storage home, own; /* each from the start of the part */
    Node *count;
    bool is_due;
} Loan;

static Ptr place_in_part(Emitter *e, Storage storage, Node *position) {
    return gen_offset(e->g, storage.base,
                      index_value(e, index_add(e, storage.start, index_mul(e, position, storage.scale))));
}

/* All the loads go first, so that each sector of the part is used up while the cache has it. */
static void move_some(Emitter *e, Node *const *positions, int count, int lanes, void *env) {
    const Loan *loan = env;
    Val *values = NEW(e->arena, Val, count);
    int run = loan->is_due ? 1 : lanes;
    for (int i = 0; i < count; i += run)
        gen_load_vector(e->g, place_in_part(e, loan->is_due ? loan->own : loan->home, positions[i]), run,
                        values + i);
    run = loan->is_due ? lanes : 1;
    for (int i = 0; i < count; i += run)
        gen_store_vector(e->g, place_in_part(e, loan->is_due ? loan->home : loan->own, positions[i]), run,
                         values + i);
}

static void move_part(Emitter *e, Loan loan) {
    int lanes = lanes_in_vector((int)arr_type_size(loan.home.base.type));
    walk(e, solo(e), ir_int(e->graph, 0), loan.count,
         for_rows_of(e, (Unroll){lanes, LOAN_VECTORS}, loan.count), move_some, &loan);
}

static bool repays_loan(Emitter *e, const Node *state, Axes fixed) {
    Sizes *sizes = &e->c->sizes;
    return gen_on_gpu(e->g) && size_reaches(sizes, size_of_axes(sizes, state, fixed), WARP) &&
           !size_reaches(sizes, size_of_axes(sizes, state, ~fixed), LONGEST_LOAN + 1);
}

static Loan borrow(Emitter *e, const Buffer *output, Axes fixed) {
    Node *count = own_count(e, ir_shape(e->graph, output->node), fixed);
    Loan loan = {storage_of(e, output, WRITTEN), new_storage(e, output->node, fixed), count};
    loan.home.start = index_mul(e, e->owner, count);
    move_part(e, loan);
    bind_storage(e, output, loan.own);
    loan.is_due = true;
    return loan;
}

/* ---- The launch */

static void visit_element(Emitter *e, Node *const *positions, int, int, void *env) {
    Point p = {0};
    e->owner = positions[0];
    unflatten(e, e->task->shape.items, e->task->shape.count, e->owner, 1, &p);
    Axes fixed = e->task->node->axes;
    LIST(Loan) loans = {0};
    EACH (take, e->task->takes) {
        const Buffer *output = fate_of(e->s, take->tuple)->outputs[take->place];
        if (repays_loan(e, output->node, fixed)) PUSH(e->arena, loans, borrow(e, output, fixed));
    }
    run_element(e, &p, env);
    EACH (loan, loans) move_part(e, *loan);
}

void launch_loop(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, for_gpu(p->c) ? LOOP_THREADS : 1);
    e->owners = ir_count(e->graph, task->shape.items, task->shape.count);
    if (for_gpu(p->c)) {
        walk_grid(e, e->owners, (Unroll){1, 1}, visit_element, NULL);
    } else {
        Range share = share_of(e, e->owners, uneven_grain(e, e->owners));
        walk(e, solo(e), share.first, share.end, (Unroll){1, 1}, visit_element, NULL);
    }
    end_kernel(e, "loop", "a thread runs every turn");
}
