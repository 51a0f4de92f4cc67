/* Visits each node after all its users, so it knows every place where the node would be inlined, and decides
 * there and then whether storing it is cheaper. */
#include "compiler/schedule/internal.h"

enum {
    MAX_COPIES = 32,    /* of one node's code, which keeps code linear in the size of the graph */
    TRAFFIC_WORK = 100, /* operations that take as long as a write to memory and a read back */
    MANY_VISITS = 1 << 15,
    REPEATS = 3,
    VAST = 1 << 30, /* elements: too many to store even with fusion off */
};

/* ---- The cost rule */

static bool is_repeated(Schedule *s, const Node *node, Use use) {
    Sizes *sizes = &s->c->sizes;
    Cost cost = s->costs[node->id];
    if (cost.work <= (node->axes || cost.loops ? 2 * LOAD_WORK : TRAFFIC_WORK)) return false;
    if (use.task->region != s->regions.of[node->id]) return true;
    Size visits = visits_of(node, use);
    if (cost.work == HEAVY_WORK) return size_outgrows(sizes, visits, size_of(sizes, node), 1.5);
    return size_outgrows(sizes, visits, size_of(sizes, node), REPEATS) &&
           size_reaches(sizes, visits, MANY_VISITS);
}

static const char *why_not_copy(Schedule *s, const Node *node) {
    const Fate *fate = fate_of(s, node);
    int copies = fate->uses.count, tasks = 0;
    if (copies > MAX_COPIES) return "it is read in many places";
    if (copies == 1 ||
        (node->is.kind == NODE_INDEX && cost_of_all(s->costs, node->in + 1, node->count - 1).streams == 0))
        return NULL;
    for (int i = 0; i < copies; i++) {
        bool first = true;
        for (int j = 0; j < i; j++) first &= fate->uses.items[j].task != fate->uses.items[i].task;
        tasks += first;
    }
    Cost cost = s->costs[node->id];
    if ((copies - 1) * cost.work > TRAFFIC_WORK) return "it is too dear to compute more than once";
    return (tasks - 1) * __builtin_popcountll(cost.streams) > tasks + 1 ? "its inputs are larger than it is"
                                                                        : NULL;
}

static bool is_overwritten_first(Schedule *s, const Node *node) {
    const Region *region = s->regions.of[node->id];
    Cost cost = s->costs[node->id];
    if (node->is.kind == NODE_OP && !cost.loops && cost.axes != node->axes)
        return false; /* its operands are smaller */
    EACH (scatter, fate_of(s, node)->hazards) {
        const Task *writer = fate_of(s, *scatter)->task;
        if (!writer || writer->region != region) continue;
        EACH (use, fate_of(s, node)->uses)
            if (task_within(use->task, region)->level <= writer->level)
                return !size_outgrows(&s->c->sizes, size_of(&s->c->sizes, node),
                                      size_of(&s->c->sizes, *scatter), REPEATS);
    }
    return false;
}

/* Lets a team own each of the node's elements, if the one task that uses it runs along its axes first. */
static bool claim_rows(Schedule *s, Node *node) {
    Fate *fate = fate_of(s, node);
    Use *use = fate->uses.items;
    if (fate->uses.count != 1 || !follows_task(node, *use) || !can_own_rows(s, use->task, node)) return false;
    use->task->rows = rank_of(node->axes);
    *use = computed_once(s, node, *use);
    if (node->is.kind == NODE_FOLD) PUSH(s->c->arena, use->task->folds, node);
    return true;
}

/* Likewise for a value of each row that a fold down the columns reads: then the matrix is read once for both.
 */
static bool claim_held_rows(Schedule *s, Node *node) {
    Fate *fate = fate_of(s, node);
    Use *use = fate->uses.items;
    Task *task = use->task;
    if (fate->uses.count != 1 || task->region != s->regions.of[node->id] || !is_shared_by_row(node, *use) ||
        !can_hold_rows(s, task))
        return false;
    if (node->is.kind == NODE_FOLD) {
        Reduction fold = ir_as_reduction(node);
        if (!fold.combiner.commutes ||
            ir_extent(fold.iota) != ir_extent(task->shape.items[task->shape.count - 1]))
            return false;
        fate->by_team = true;
    }
    task->rows = task->shape.count - 1;
    task->holds_rows = true;
    *use = computed_once(s, node, *use);
    return true;
}

static const char *why_store(Schedule *s, Node *node) {
    const Fate *fate = fate_of(s, node);
    bool storable = can_store(s, node), wants_team = team_for_fold(s, node) > 1, repeated = false;
    if (fate->needed) return fate->fetched ? "the host needs it" : "it is wanted in memory";
    if (storable && is_overwritten_first(s, node)) return "it reads an array that is then overwritten";
    if (!storable || (node->axes && node->formula) || node->is.kind == NODE_TABLE) {
        if (wants_team) claim_rows(s, node);
        return NULL;
    }
    if (s->c->options.unfused && !size_reaches(&s->c->sizes, size_of(&s->c->sizes, node), VAST))
        return "fusion is off";
    if (s->regions.of[node->id]->thread && !(node->axes & ~s->regions.of[node->id]->owner->axes)) return NULL;
    if (overfills_march(s, node)) return "it is too much for the stencils that read it to take on";
    const char *why = why_not_copy(s, node);
    if (why) return why;
    EACH (use, fate->uses) repeated |= is_repeated(s, node, *use);
    if (!(repeated || wants_team) ||
        (s->costs[node->id].loops && (claim_rows(s, node) || claim_held_rows(s, node))))
        return NULL;
    return repeated ? "each element is read many times" : "its fold needs a team of threads";
}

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

static void store(Schedule *s, Node *node, const char *why) {
    Nodes shape = ir_shape(s->c->function.graph, node);
    Task *task = fate_of(s, node)->task = find_home(s, node, shape);
    if (node->is.width)
        store_members(s, node, task, why);
    else
        add_store(s, node, task, why);
    if (node->is.kind == NODE_SCAN) {
        task->node = node;
    } else if (team_for_fold(s, node) > 1) {
        task->rows = shape.count;
        PUSH(s->c->arena, task->folds, node);
    }
    pass_down(s, node, use_by_task(s, task, shape));
}

/* The scan under a fold that rides it. */
static Node *ridden_scan(Schedule *s, Map *seen, Node *node, const Node *iota) {
    void **visited = map_slot(s->c->arena, seen, &node->id, sizeof node->id);
    if (*visited || !(node->axes & iota->axes)) return NULL;
    *visited = node;
    NodeKind kind = node->is.kind;
    if (kind == NODE_SCAN) return ir_as_reduction(node).iota == iota ? node : NULL;
    Node *scan = NULL;
    for (int i = 0;
         !scan && i < node->count && (kind == NODE_OP || kind == NODE_CHECK || kind == NODE_MEMBER); i++)
        scan = ridden_scan(s, seen, node->in[i], iota);
    return scan;
}

static bool place_rider(Schedule *s, Node *fold) {
    Reduction parts = ir_as_reduction(fold);
    Node *scan = NULL;
    Map seen = {0};
    for (int i = 0; !scan && i < fold->is.width; i++)
        scan = ridden_scan(s, &seen, parts.inputs[i], parts.iota);
    if (!scan || scan->axes != (fold->axes | parts.iota->axes) || fate_of(s, scan)->task ||
        !can_store(s, scan))
        return false;
    Task *task = new_task(s, TASK_ELEMENTS, s->regions.of[fold->id], level_before_uses(s, fold),
                          ir_shape(s->c->function.graph, scan));
    task->node = scan;
    task->rider = fold;
    fate_of(s, scan)->task = task;
    store_members(s, fold, task, "it is the total of a scan");
    Use use = use_by_task(s, task, task->shape);
    for (int i = 0; i < fold->count; i++) add_use(s, fold->in[i], use);
    pass_down(s, scan, use);
    return true;
}

/* A scan that a fold rides has a task already. Any other reader gets a scan of its own. */
static void place_scan(Schedule *s, Node *node) {
    const Fate *fate = fate_of(s, node);
    bool is_placed = fate->task && !fate->needed;
    EACH (use, fate->uses) is_placed &= use->task == fate->task && follows_task(node, *use);
    if (!is_placed) store(s, node, "a scan is read elsewhere");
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

static void place_scatter(Schedule *s, Node *node) {
    Scatter scatter = ir_as_scatter(node);
    Nodes domain = {COPY(s->c->arena, Node *, scatter.domain, scatter.domain_rank), scatter.domain_rank};
    Task *task = find_home(s, node, domain);
    PUSH(s->c->arena, task->scatters, node);
    own_members(s, node, task);
    Use use = use_by_task(s, task, domain);
    for (int i = 0; i < scatter.width; i++) take(s, task, scatter.dests[i], node, i);
    for (int i = scatter.width; i < node->count; i++)
        if (node->in + i < scatter.shape || node->in + i >= scatter.at) add_use(s, node->in[i], use);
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
    EACH (input, call.inputs) use_whole(s, *input, task);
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
    if (node->is.kind == NODE_FOLD && node->is.flags & RIDES_SCAN && place_rider(s, node)) return;
    const char *why = why_store(s, node);
    if (why)
        store(s, node, why);
    else
        EACH (use, fate_of(s, node)->uses) pass_down(s, node, *use);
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

Schedule *schedule(Compilation *c) {
    Schedule *s = NEW(c->arena, Schedule, 1);
    *s =
        (Schedule){c, find_regions(c), find_costs(c), NODE_TABLE_OF(c, Fate), c->function.graph->nodes.count};
    EACH (node, c->nodes)
        for (int i = 0; i < (*node)->count; i++) fate_of(s, (*node)->in[i])->users++;
    if (can_fuse_stencils(c)) s->shifts = find_shifts(c);
    find_host_values(s);
    find_needs(s);
    find_hazards(s);

    Region *root = s->regions.root;
    root->end = new_task(s, TASK_END, root, 0, (Nodes){0});
    use_roots(s, c->function.requires);
    use_roots(s, c->function.effects);
    use_roots(s, c->function.results);
    for (int n = c->nodes.count - 1; n >= 0; n--) visit(s, c->nodes.items[n]);

    order_tasks(s, root);
    find_lifetimes(s);
    return s;
}
