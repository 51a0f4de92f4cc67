/* All the blocks are resident at once, and run the body's tasks in turn with a barrier across the grid after
 * each.
 *
 * Every thread works out what the host would have, and every block runs the tasks that give single numbers,
 * into shared memory; neither needs that barrier. An array's next value overwrites it where each thread has
 * already read what it writes, and else the two buffers change places each turn. */
#include "compiler/codegen/gpu/cooperative.h"

#include "compiler/analysis/turns.h"
#include "compiler/codegen/emitter.h"
#include "compiler/codegen/gpu/collective.h"
#include "compiler/codegen/gpu/segments.h"
#include "compiler/schedule/march.h"

enum { MOST_TASKS = 32, TURNS_UNWATCHED = 256 };

/* ---- Which loops */

static bool has_fixed_shape(Nodes iotas, const Region *body) {
    bool fixed = true;
    EACH (iota, iotas) fixed &= !((*iota)->free & LEVEL(body->level));
    return fixed;
}

static bool can_be_phase(Planner *p, const Task *task) {
    if (task->kind != TASK_ELEMENTS || task->node || task->rider || task->pairs || task->staged_bytes ||
        task->scatters.count || is_marching(task))
        return false;
    if (!has_fixed_shape(task->shape, task->region)) return false;
    Traffic traffic = traffic_of(p, task);
    Sizes *sizes = &p->c->sizes;
    return !size_reaches(sizes, size_plus(sizes, traffic.read, traffic.written),
                         1e6 * p->c->tuning.phase_megabytes);
}

/* An array's next value must be itself, or a buffer of its shape that the turn makes for it alone. */
static bool can_advance(const Planner *p, const Task *task, int place) {
    Loop loop = ir_as_loop(task->node);
    const Node *var = loop.vars[place];
    const Buffer *next = buffer_of(p->s, loop.nexts[place]);
    if (!var->axes || next == buffer_of(p->s, var)) return true;
    Graph *g = p->c->function.graph;
    Nodes shape = ir_shape(g, var), made = ir_shape(g, next->node);
    bool can = next->maker && next->region == body_of(p->s, task) && shape.count == made.count &&
               has_fixed_shape(shape, next->region);
    for (int j = 0; can && j < shape.count; j++) can = ir_extent(shape.items[j]) == ir_extent(made.items[j]);
    EACH (take, task->takes) can &= take->place == place || buffer_of(p->s, loop.nexts[take->place]) != next;
    return can;
}

bool can_cooperate(Planner *p, const Task *loop) {
    const Region *body = body_of(p->s, loop);
    if (!for_gpu(p->c) || p->c->options.unfused || ir_is_chunked(loop->node)) return false;
    bool can = body->tasks.count > 0 && body->tasks.count <= MOST_TASKS;
    EACH (take, loop->takes) can = can && can_advance(p, loop, take->place);
    EACH (task, body->tasks) can = can && can_be_phase(p, *task);
    return can;
}

/* ---- Memory */

/* An array of the state and its next value, in two buffers that change places. */
typedef struct Pair {
    const Buffer *state, *next;
    Ptr first, second;
} Pair;

typedef struct Cooperation {
    Emitter *e;
    Task *task;
    Loop loop;
    Region *body;
    Var *hosts; /* by place: the variables that the host would have had */
    LIST(Pair) pairs;
    Var swapped, arrivals, turns;
    Ptr counter;
    Node *blocks;
} Cooperation;

static Node *count_of(Emitter *e, const Buffer *buffer) { return ir_size(e->graph, buffer->node); }

static Ptr new_memory(Emitter *e, const Buffer *buffer) {
    Type type = buffer->node->is.type;
    if (!buffer->node->axes) return gpu_shared(e->g, type, 1);
    return slot_pointer(e, new_scratch(e->planner, type, count_of(e, buffer), false), type, SHARED);
}

static Ptr output_of(const Cooperation *c, int place) {
    const Buffer *output = fate_of(c->e->s, c->task->node)->outputs[place];
    return slot_pointer(c->e, output->slot, output->node->is.type, SHARED);
}

static void place_state(Cooperation *c, int place) {
    Emitter *e = c->e;
    const Buffer *state = buffer_of(e->s, c->loop.vars[place]), *next = buffer_of(e->s, c->loop.nexts[place]);
    Ptr output = output_of(c, place);
    if (!state->node->axes) {
        Ptr own = new_memory(e, state);
        GEN_IF (e->g, is_first_thread(e->g)) gen_set(e->g, own, gen_get(e->g, output));
        bind_memory(e, state, own);
    } else if (next == state || can_overwrite(state, next->maker)) {
        bind_memory(e, state, output);
        bind_memory(e, next, output);
    } else {
        PUSH(e->arena, c->pairs, (Pair){state, next, output, new_memory(e, next)});
        bind_memory(e, next, output); /* until a turn says which */
    }
}

static void place_buffers(Cooperation *c) {
    Emitter *e = c->e;
    EACH (take, c->task->takes) place_state(c, take->place);
    EACH (task, c->body->tasks)
        EACH (node, (*task)->stores) {
            const Buffer *buffer = buffer_of(e->s, *node);
            if (!is_bound(e, buffer)) bind_memory(e, buffer, new_memory(e, buffer));
        }
    gpu_barrier(e->g);
}

/* ---- Turns */

static void meet(const Cooperation *c) {
    Gen *g = c->e->g;
    Val all = gen_add(g, gen_get(g, c->arrivals), gpu_block_count(g));
    gen_set(g, c->arrivals, all);
    gpu_barrier(g);
    GEN_IF (g, is_first_thread(g)) {
        gen_fence(g);
        gen_atomic(g, OP_ADD, c->counter, gen_int(g, 1));
        GEN_LOOP (g) gen_while(g, gen_less(g, gen_atomic_load(g, c->counter), all));
        gen_fence(g);
    }
    gpu_barrier(g);
}

static bool holds_state(const Cooperation *c, const Buffer *buffer) {
    bool holds = false;
    EACH (take, c->task->takes)
        holds |= buffer == buffer_of(c->e->s, c->loop.vars[take->place]) ||
                 buffer == buffer_of(c->e->s, c->loop.nexts[take->place]);
    return holds;
}

static bool may_overwrite(const Cooperation *c, const Task *writer, const Task *reader) {
    bool may = false;
    EACH (node, reader->reads) {
        const Buffer *read = buffer_of(c->e->s, *node);
        if (!read || !read->node->axes || (reader->kind == TASK_END && (*node)->axes)) continue;
        EACH (stored, writer->stores) {
            const Buffer *written = buffer_of(c->e->s, *stored);
            may |= written == read || (holds_state(c, written) && holds_state(c, read));
        }
    }
    return may;
}

/* No meeting follows the tasks that every block runs, so a slow block may still be reading for one of them,
 * perhaps in the turn before. */
static bool must_wait_for_readers(const Cooperation *c, int place) {
    int count = c->body->tasks.count;
    for (int before = (place + count) % (count + 1);; before = (before + count) % (count + 1)) {
        const Task *reader = before == count ? c->body->end : c->body->tasks.items[before];
        if (reader->kind != TASK_END && reader->shape.count) return false;
        if (may_overwrite(c, c->body->tasks.items[place], reader)) return true;
    }
}

static void end_phase(Cooperation *c) {
    c->blocks = ir_binary(c->e->graph, OP_MAX, c->blocks, c->e->blocks);
    meet(c);
}

static void run_segments(Cooperation *c) {
    const struct Pieces *pieces = walk_segments(c->e);
    if (!pieces) return;
    end_phase(c);
    walk_pieces(c->e, pieces);
}

static void run_phase(Cooperation *c, int place) {
    Task *task = c->body->tasks.items[place];
    Emitter *e = c->e;
    e->task = task;
    e->blocks = NULL;
    e->team = solo(e);
    e->held = (Held){0};
    if (task->team > WARP || !task->shape.count) task->team = e->threads;
    if (task->shape.count) {
        if (must_wait_for_readers(c, place)) meet(c);
        if (task->folds_segments)
            run_segments(c);
        else
            walk_rows(e);
        end_phase(c);
    } else {
        run_in_every_block(e);
        gpu_barrier(e->g);
    }
}

static void advance_numbers(const Cooperation *c, const Point *p) {
    Emitter *e = c->e;
    Gen *g = e->g;
    Val *nexts = NEW(e->arena, Val, c->loop.width);
    for (int i = 0; i < c->loop.width; i++)
        if (!c->loop.vars[i]->axes) nexts[i] = element(e, c->loop.nexts[i], p);
    gpu_barrier(g);
    for (int i = 0; i < c->loop.width; i++) {
        if (c->hosts[i].ref)
            gen_set(g, c->hosts[i], nexts[i]);
        else if (nexts[i].ref)
            GEN_IF (g, is_first_thread(g))
                gen_set(g, storage_of(e, buffer_of(e->s, c->loop.vars[i]), WRITTEN).base, nexts[i]);
    }
    gpu_barrier(g);
}

/* After a failure the condition may never change. Every block sees the same status between the two meetings.
 */
static void stop_on_failure(const Cooperation *c) {
    Emitter *e = c->e;
    Gen *g = e->g;
    report_failure(e);
    meet(c);
    Val rank = gen_atomic_load(g, status_field(e, offsetof(Status, rank), ARR_U64));
    meet(c);
    gen_while(g, gen_with(g, OP_EQ, rank, 0));
}

static void stop_if_cancelled(const Cooperation *c) {
    Emitter *e = c->e;
    Gen *g = e->g;
    Val count = gen_with(g, OP_ADD, gen_get(g, c->turns), 1);
    gen_set(g, c->turns, count);
    GEN_IF (g, gen_with(g, OP_EQ, gen_with(g, OP_AND, count, TURNS_UNWATCHED - 1), 0)) {
        GEN_IF (g, is_first_thread(g)) fail_if_cancelled(e, c->task->node);
        stop_on_failure(c);
    }
}

static void run_turn(Cooperation *c) {
    Emitter *e = c->e;
    Gen *g = e->g;
    Val swapped = gen_get(g, c->swapped);
    EACH (pair, c->pairs) {
        bind_memory(e, pair->state, gen_select_pointer(g, swapped, pair->second, pair->first));
        bind_memory(e, pair->next, gen_select_pointer(g, swapped, pair->first, pair->second));
    }
    Frame frame = {NULL, c->task->node->is.binder, read_state(e, c->hosts, c->loop.width), g->scope};
    e->frame = COPY(e->arena, Frame, &frame, 1);
    for (int place = 0; place < c->body->tasks.count; place++) run_phase(c, place);
    e->task = c->body->end;
    advance_numbers(c, &(Point){.frame = e->frame});
    gen_set(g, c->swapped, gen_unary(g, OP_NOT, swapped));
    if (e->site.ref) stop_on_failure(c);
    if (!loop_is_brief(e->c, c->task->node)) stop_if_cancelled(c);
}

/* ---- The end */

static void copy_back(const Cooperation *c, Pair pair) {
    Gen *g = c->e->g;
    int threads = c->e->threads;
    Val count = index_value(c->e, count_of(c->e, pair.state));
    Val first = gen_add(g, gen_with(g, OP_MUL, gpu_block(g), threads), gpu_thread(g));
    GEN_FOR (g, i, first, count, gen_with(g, OP_MUL, gpu_block_count(g), threads))
        gen_store(g, pair.first, i, gen_load(g, pair.second, i));
}

/* Gives, by place, the slots that hold the numbers which the host wants back; 0 for the rest. */
static const int *leave_numbers(const Cooperation *c) {
    Emitter *e = c->e;
    Gen *g = e->g;
    int *slots = NEW(e->arena, int, c->loop.width);
    GEN_IF (g, gen_and(g, is_first_thread(g), gen_with(g, OP_EQ, gpu_block(g), 0)))
        for (int i = 0; i < c->loop.width; i++) {
            const Node *var = c->loop.vars[i];
            if (c->hosts[i].ref && fate_of(e->s, c->task->node)->members[i]) {
                slots[i] = new_scratch(e->planner, var->is.type, ir_int(e->graph, 1), false);
                gen_set(g, slot_pointer(e, slots[i], var->is.type, WRITTEN), gen_get(g, c->hosts[i]));
            } else if (!c->hosts[i].ref && !var->axes) {
                gen_set(g, output_of(c, i), gen_get(g, storage_of(e, buffer_of(e->s, var), READ_ONLY).base));
            }
        }
    return slots;
}

static void fetch_numbers(Planner *p, const Node *loop, const int *slots) {
    for (int i = 0; i < loop->is.width; i++) {
        if (!slots[i]) continue;
        Step fetch = {STEP_FETCH, new_register(p), .in = {slots[i]}, .type = loop->in[i]->is.type};
        bind_register(p, fate_of(p->s, loop)->members[i], fetch.to);
        add_step(p, fetch);
    }
}

static void begin_cooperation(Cooperation *c) {
    Emitter *e = c->e;
    Gen *g = e->g;
    c->hosts = NEW(e->arena, Var, c->loop.width);
    for (int i = 0; i < c->loop.width; i++)
        if (is_on_host(e->planner, c->loop.vars[i]))
            c->hosts[i] = gen_var(g, host_value(e, c->loop.inits[i]));
    c->swapped = gen_var(g, gen_number(g, ARR_BOOL, false));
    c->arrivals = gen_var(g, gen_int(g, 0));
    c->turns = gen_var(g, gen_number(g, ARR_U32, 0));
    c->blocks = ir_int(e->graph, 1);
    c->counter = slot_pointer(e, new_scratch(e->planner, ARR_I64, c->blocks, true), ARR_I64, SHARED);
    place_buffers(c);
}

void launch_cooperative(Planner *p, Task *loop) {
    Emitter *e = begin_kernel(p, loop, p->c->tuning.block);
    Gen *g = e->g;
    Cooperation c = {e, loop, ir_as_loop(loop->node), body_of(p->s, loop)};
    e->fold_items = p->c->tuning.phase_items;
    begin_cooperation(&c);
    Val starts = is_healthy(e);
    if (p->s->device_checks) meet(&c); /* so that no block starts from another's failure */
    p->on_device = LEVEL(c.body->level);
    GEN_LOOP (g) {
        gen_while(g, gen_and(g, starts, gen_get(g, c.hosts[condition_slot(loop->node)])));
        run_turn(&c);
    }
    p->on_device = 0;
    if (c.pairs.count) meet(&c); /* a slow block may still be reading what is copied over */
    GEN_IF (g, gen_get(g, c.swapped))
        EACH (pair, c.pairs) copy_back(&c, *pair);
    const int *slots = leave_numbers(&c);

    e->task = loop;
    e->blocks = c.blocks;
    e->resident = p->c->tuning.phase_blocks;
    end_kernel(e, "loop", "all blocks run every turn together");
    p->plan->kernels.items[p->plan->kernels.count - 1].cooperative = true;
    fetch_numbers(p, loop->node, slots);
}
