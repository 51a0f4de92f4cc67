/* Visits each node after all its users, so it knows every place where the node would be inlined, and decides
 * there and then whether storing it is cheaper. */
#include "compiler/analysis/panels.h"
#include "compiler/analysis/users.h"
#include "compiler/schedule/internal.h"
#include "compiler/schedule/pairs.h"

enum { LONGEST_CHAIN = 16 }; /* of scatters, in one task */

/* ---- Placing */

static Buffer *new_buffer(Schedule *s, Node *node, Region *region, Task *maker) {
    Buffer *buffer = COPY(s->c->arena, Buffer, (&(Buffer){node, region, maker}), 1);
    PUSH(s->c->arena, s->buffers, buffer);
    return buffer;
}

static void add_buffer(Schedule *s, Node *node, Task *maker) {
    Fate *fate = fate_of(s, node);
    fate->buffer = new_buffer(s, node, s->regions.of[node->id], maker);
    EACH (use, fate->uses) {
        if (use->task != maker && !use->takes) PUSH(s->c->arena, use->task->reads, node);
        bool is_own_index = follows_task(node, *use) && rank_of(node->axes) == use->task->shape.count;
        if (!is_own_index || is_marching(use->task)) PUSH(s->c->arena, fate->buffer->strays, use->task);
    }
}

static void add_store(Schedule *s, Node *node, Task *task, const char *why) {
    fate_of(s, node)->why = why;
    add_buffer(s, node, task);
    PUSH(s->c->arena, task->stores, node);
}

/* A member is stored only if something beyond the tuple's own task wants it. */
static void store_members(Schedule *s, const Node *tuple, Task *task, const char *why) {
    for (int i = 0; i < tuple->is.width; i++) {
        Node *member = fate_of(s, tuple)->members[i];
        if (!member) continue;
        bool wanted = fate_of(s, member)->needed;
        EACH (use, fate_of(s, member)->uses) wanted |= use->task != task;
        if (wanted) add_store(s, member, task, why);
    }
}

static void give_store(Schedule *s, Node *node, Task *task, const char *why) {
    fate_of(s, node)->task = task;
    if (node->is.width)
        store_members(s, node, task, why);
    else
        add_store(s, node, task, why);
}

/* From a task that reads the node in its rows, and so computes it at each of its uses. */
static bool store_from_rows(Schedule *s, Node *node, const char *why) {
    if (s->c->options.unfused || !node->axes || s->regions.of[node->id]->thread) return false;
    const Use *spread = claim_row_value(s, node);
    Task *task = spread ? spread->task : folder_of_rows(s, node);
    if (!task) return false;
    give_store(s, node, task, why);
    if (!spread) add_use(s, node, use_by_task(s, task, ir_shape(s->c->function.graph, node)));
    EACH (use, fate_of(s, node)->uses)
        if (use->task == task) pass_down(s, node, *use);
    return true;
}

static void store(Schedule *s, Node *node, const char *why) {
    Nodes shape = ir_shape(s->c->function.graph, node);
    Task *task = find_home(s, node, shape);
    give_store(s, node, task, why);
    if (node->is.kind == NODE_SCAN) {
        task->node = node;
    } else if (team_for_fold(s, node) > 1) {
        task->rows = shape.count;
        PUSH(s->c->arena, task->folds, node);
        if (is_held(node)) give_panel(task, node, -1);
    } else if (!task->pairs && pairs_of(s, node)) {
        task->pairs = node;
    }
    pass_down(s, node, use_by_task(s, task, shape));
}

void give_rider(Schedule *s, Task *task, Node *fold, const char *why) {
    task->rider = fold;
    store_members(s, fold, task, why);
}

/* A scan that a fold rides has a task already. Any other reader gets a scan of its own. */
static void place_scan(Schedule *s, Node *node) {
    const Fate *fate = fate_of(s, node);
    bool is_placed = fate->task && !fate->needed;
    EACH (use, fate->uses) is_placed &= use->task == fate->task && follows_task(node, *use);
    if (!is_placed && !stage_scan(s, node)) store(s, node, "a scan is read elsewhere");
}

static void take(Schedule *s, Task *task, Node *source, Node *tuple, int place) {
    Buffer **output = &fate_of(s, tuple)->outputs[place];
    if (!*output) *output = new_buffer(s, source, task->region, task);
    PUSH(s->c->arena, task->takes, (Take){source, tuple, place});
    use_extents(s, source, task);
    if (!fate_of(s, source)->blank) add_whole_use(s, source, (Use){task, .takes = true});
}

static void own_members(Schedule *s, Node *tuple, Task *task) {
    Fate *whole = fate_of(s, tuple);
    whole->task = task;
    whole->outputs = NEW(s->c->arena, Buffer *, tuple->is.width);
    if (tuple->loc.source) PUSH(s->c->arena, task->places, tuple->loc);
    for (int i = 0; i < tuple->is.width; i++) {
        Node *member = whole->members[i];
        if (!member || (fate_of(s, member)->on_host && !fate_of(s, member)->fetched)) continue;
        add_buffer(s, member, task);
        whole->outputs[i] = fate_of(s, member)->buffer;
    }
}

static Nodes domain_of(Schedule *s, Scatter scatter) {
    return (Nodes){COPY(s->c->arena, Node *, scatter.domain, scatter.domain_rank), scatter.domain_rank};
}

static void add_scatter(Schedule *s, Task *task, Node *node) {
    Scatter scatter = ir_as_scatter(node);
    PUSH(s->c->arena, task->scatters, node);
    Use use = use_by_task(s, task, domain_of(s, scatter));
    for (int i = scatter.width; i < node->count; i++)
        if (node->in + i < scatter.shape || node->in + i >= scatter.at) add_use(s, node->in[i], use);
}

/* The scatter that made this one's dest, if nothing else reads that and their writes commute. */
static Node *scatter_before(const Schedule *s, const Node *node) {
    const Node *dest = node->in[0];
    for (; dest->is.kind == NODE_STORE || dest->is.kind == NODE_MEMBER; dest = dest->in[0])
        if (fate_of(s, dest)->users != 1) return NULL;
    if (dest->is.kind != NODE_SCATTER || dest->is.width != 1 || node->is.width != 1 ||
        dest->axes != node->axes || s->regions.of[dest->id] != s->regions.of[node->id])
        return NULL;
    Scatter a = ir_as_scatter(dest), b = ir_as_scatter(node);
    if (a.unique || b.unique || !a.combiner.width || !b.combiner.width || a.domain_rank != b.domain_rank)
        return NULL;
    const Node *first = ir_plain_member(a.combiner, 0), *second = ir_plain_member(b.combiner, 0);
    bool alike = first && second && first->is.op == second->is.op;
    for (int j = 0; j < a.domain_rank; j++) alike &= a.domain[j] == b.domain[j];
    return alike ? (Node *)dest : NULL;
}

/* A chain of scatters into one array is one pass. */
static void place_scatter(Schedule *s, Node *node) {
    Task *task = find_home(s, node, domain_of(s, ir_as_scatter(node)));
    own_members(s, node, task);
    add_scatter(s, task, node);
    Node *first = node;
    bool chains = node->axes && !s->c->options.unfused && !task->region->thread;
    for (Node *earlier;
         chains && task->scatters.count < LONGEST_CHAIN && (earlier = scatter_before(s, first));
         first = earlier) {
        Fate *fate = fate_of(s, earlier);
        fate->task = task;
        fate->members = fate_of(s, node)->members;
        fate->outputs = fate_of(s, node)->outputs;
        add_scatter(s, task, earlier);
    }
    for (int i = 0; i < node->is.width; i++) take(s, task, first->in[i], node, i);
}

static Task *place_alone(Schedule *s, TaskKind kind, Node *node) {
    Task *task = new_task(s, kind, s->regions.of[node->id], level_before_uses(s, node),
                          ir_shape(s->c->function.graph, node));
    task->node = node;
    own_members(s, node, task);
    return task;
}

/* The CPU sorts in place. A GPU only reads the keys. */
static void place_sort(Schedule *s, Node *node) {
    Task *task = place_alone(s, TASK_SORT, node);
    Node *keys = node->in[0];
    if (!for_gpu(s->c)) {
        take(s, task, keys, node, 0);
        return;
    }
    Buffer **sorted = &fate_of(s, node)->outputs[0];
    if (!*sorted) *sorted = new_buffer(s, keys, task->region, task);
    use_extents(s, keys, task);
    use_whole(s, keys, task);
}

static void place_foreign(Schedule *s, Node *node) {
    Task *task = place_alone(s, TASK_FOREIGN, node);
    Foreign call = ir_as_foreign(node);
    for (int i = 0; i < call.outputs.count; i++) take(s, task, call.outputs.items[i], node, i);
    if (fate_of(s, node)->transformed_length) {
        task->shape = ir_shape(s->c->function.graph, call.inputs.items[0]);
        add_use(s, call.inputs.items[0], use_by_task(s, task, task->shape));
    } else {
        EACH (input, call.inputs) use_whole(s, *input, task);
    }
    EACH (number, call.numbers) add_use(s, *number, (Use){task});
}

static void place_loop(Schedule *s, Node *node) {
    Loop loop = ir_as_loop(node);
    Region *body = s->regions.inside[node->id];
    Task *task = body->task = place_alone(s, loop.in_thread ? TASK_THREAD_LOOP : TASK_HOST_LOOP, node);
    body->end = new_task(s, TASK_END, body, 0, task->shape);
    Use start = use_by_task(s, task, task->shape), turn = use_by_task(s, body->end, task->shape);
    for (int i = 0; i < loop.width; i++) {
        if (fate_of(s, loop.vars[i])->on_host || !is_in_memory(s, loop.vars[i])) {
            add_use(s, loop.inits[i], start);
            add_use(s, loop.nexts[i], turn);
        } else {
            take(s, task, loop.inits[i], node, i);
            use_whole(s, loop.nexts[i], body->end);
        }
    }
}

static void place_tuple(Schedule *s, Node *node) {
    if (!can_store(s, node))
        error_throw(s->c->arena->error, node->loc,
                    "this needs an array in memory, which cannot be had inside a combiner or where an extent "
                    "varies; use foldSeg");
    if (node->is.kind == NODE_SCAN) place_scan(s, node);
    if (node->is.kind == NODE_SCATTER) place_scatter(s, node);
    if (node->is.kind == NODE_SORT) place_sort(s, node);
    if (node->is.kind == NODE_FOREIGN) place_foreign(s, node);
    if (node->is.kind == NODE_LOOP) place_loop(s, node);
}

/* ---- Visiting */

/* Makes the node's users wait for `source`, whole. */
static void forward_whole(Schedule *s, const Node *node, Node *source) {
    EACH (use, fate_of(s, node)->uses) {
        add_whole_use(s, source, *use);
        use_extents(s, node, use->task);
    }
}

/* A member goes wherever its tuple does. */
static void visit_member(Schedule *s, Node *node) {
    Node *tuple = node->in[0];
    Fate *fate = fate_of(s, node), *whole = fate_of(s, tuple);
    if (!whole->members) whole->members = NEW(s->c->arena, Node *, tuple->is.width);
    whole->members[node->is.number] = node;
    whole->needed |= fate->needed;
    whole->fetched |= fate->fetched;
    if (is_in_memory(s, node))
        forward_whole(s, node, tuple);
    else
        EACH (use, fate->uses) add_use(s, tuple, *use);
}

static void visit_host_value(Schedule *s, Node *node) {
    Fate *fate = fate_of(s, node);
    if (fate->needed) {
        Task *task = find_home(s, node, (Nodes){0});
        add_store(s, node, task, "it is the state of a loop");
        use_whole(s, node, task);
    }
    if (node->is.kind == NODE_MEMBER)
        visit_member(s, node);
    else
        EACH (use, fate->uses)
            for (int i = 0; i < node->count; i++) add_use(s, node->in[i], *use);
}

static void visit_value(Schedule *s, Node *node) {
    if (place_rider(s, node)) return;
    const char *why = why_store(s, node);
    if (!why)
        EACH (use, fate_of(s, node)->uses) pass_down(s, node, *use);
    else if (!store_from_rows(s, node, why))
        store(s, node, why);
}

static void visit(Schedule *s, Node *node) {
    Fate *fate = fate_of(s, node);
    NodeKind kind = node->is.kind;
    bool is_state = kind == NODE_VAR && !fate->on_host && is_in_memory(s, node);
    if (is_state) add_buffer(s, node, NULL);
    if (is_state || !fate->uses.count) return;

    if (fate->alias)
        forward_whole(s, node, fate->alias);
    else if (fate->on_host && !fate->fetched)
        visit_host_value(s, node);
    else if (kind == NODE_MEMBER)
        visit_member(s, node);
    else if (node->is.width && !is_inline_tuple(s, node))
        place_tuple(s, node);
    else if (kind == NODE_PARAM)
        EACH (use, fate->uses) PUSH(s->c->arena, use->task->reads, node);
    else if (kind != NODE_IOTA && kind != NODE_VAR)
        visit_value(s, node);
}

static void use_roots(Schedule *s, Nodes roots) {
    EACH (root, roots) {
        use_whole(s, *root, s->regions.root->end);
        use_extents(s, *root, s->regions.root->end);
    }
}

/* The code generator's costs count each stored node as a load. */
static void settle_costs(Schedule *s) {
    bool *stored = NODE_TABLE_OF(s->c, bool);
    EACH (node, s->c->nodes) stored[(*node)->id] = fate_of(s, *node)->buffer;
    s->costs = find_costs_given(s->c, stored);
}

Schedule *schedule(Compilation *c) {
    Schedule *s = NEW(c->arena, Schedule, 1);
    *s =
        (Schedule){c, find_regions(c), find_costs(c), NODE_TABLE_OF(c, Fate), c->function.graph->nodes.count};
    const int *users = count_users(c);
    EACH (node, c->nodes) fate_of(s, *node)->users = users[(*node)->id];
    if (can_fuse_stencils(c)) s->shifts = find_shifts(c);
    find_host_values(s);
    find_needs(s);
    find_hazards(s);

    Region *root = s->regions.root;
    root->end = new_task(s, TASK_END, root, 0, (Nodes){0});
    use_roots(s, c->function.preconditions);
    use_roots(s, c->function.effects);
    use_roots(s, c->function.results);
    for (int n = c->nodes.count - 1; n >= 0; n--) visit(s, c->nodes.items[n]);

    order_tasks(s, root);
    find_lifetimes(s);
    if (for_gpu(c)) settle_costs(s);
    return s;
}
