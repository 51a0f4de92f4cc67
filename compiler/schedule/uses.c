/* Follows each task's indices down through the nodes that it inlines, to learn how many copies of a node
 * there would be and how often each would run. */
#include "compiler/schedule/internal.h"

static uint64_t mix(uint64_t a, uint64_t b) { return hash_bytes((uint64_t[]){a, b}, 2 * sizeof a); }

static uint64_t hash_of_axis(const Task *task, int place) { return mix((uint64_t)task->id, (uint64_t)place); }

static const Nest *deeper(const Nest *a, const Nest *b) { return !a || (b && b->depth > a->depth) ? b : a; }

/* All that the node's value depends on, as one position. */
static Index whole_position(const Node *node, const Index *at) {
    Index all = {(uint64_t)node->id};
    EACH_AXIS (k, node->axes)
        all = (Index){mix(all.hash, at[k].hash), deeper(all.nest, at[k].nest), all.diverges || at[k].diverges,
                      all.in_branch || at[k].in_branch};
    all.hash = mix(all.hash, 0);
    return all;
}

/* Of the position within one of the task's own folds. */
static uint64_t hash_of_turn(const Node *fold, const Task *task) {
    Index at[MAX_AXES];
    int place = 0;
    EACH_AXIS (k, fold->axes) at[k] = (Index){hash_of_axis(task, place++)};
    return whole_position(fold, at).hash;
}

static Index position_of(const Node *node, const Index *at) {
    if (node->is.kind == NODE_IOTA) return at[node->is.number];
    if (ir_is_const(node)) return (Index){node->is.value.u};
    bool scales = ir_is_op(node, OP_MUL) && ir_is_const(node->in[1]);
    if (!node->axes || !node->formula || !(scales || ir_is_op(node, OP_ADD) || ir_is_op(node, OP_SUB)))
        return whole_position(node, at);
    Index a = position_of(node->in[0], at), b = position_of(node->in[1], at);
    uint64_t hash = scales ? a.hash * b.hash : ir_is_op(node, OP_ADD) ? a.hash + b.hash : a.hash - b.hash;
    return (Index){hash, deeper(a.nest, b.nest), a.diverges || b.diverges, a.in_branch || b.in_branch};
}

static void record(Schedule *s, Node *node, Use use) {
    uint64_t key[] = {(uint64_t)node->id, (uint64_t)use.task->id,
                      use.at ? whole_position(node, use.at).hash : use.takes};
    void **seen = map_slot(s->c->arena, &s->seen, key, sizeof key);
    if (!*seen) PUSH(s->c->arena, fate_of(s, node)->uses, use);
    *seen = node;
}

/* The host has its values before the launch, so a use of one only puts tasks in order. */
void add_use(Schedule *s, Node *node, Use use) {
    const Fate *fate = fate_of(s, node);
    if (!fate->on_host)
        record(s, node, use);
    else if (fate->waits)
        use_whole(s, node, use.task);
}

void add_whole_use(Schedule *s, Node *node, Use use) { record(s, node, (Use){use.task, .takes = use.takes}); }

void use_extents(Schedule *s, const Node *node, Task *task) {
    EACH_AXIS (k, node->axes) {
        Node *extent = ir_extent(node->iotas[k]);
        if (fate_of(s, extent)->on_host) add_use(s, extent, (Use){task});
    }
}

static Index *new_positions(Schedule *s, Axes axes) { return NEW(s->c->arena, Index, top_bit(axes) + 1); }

static Nest *new_nest(Schedule *s, int depth, Size visits) {
    return COPY(s->c->arena, Nest, (&(Nest){depth, visits}), 1);
}

Use use_by_task(Schedule *s, Task *task, Nodes iotas) {
    Index *at = new_positions(s, iotas.count ? iotas.items[iotas.count - 1]->axes : 0);
    for (int j = 0; j < iotas.count; j++)
        at[iotas.items[j]->is.number] = (Index){hash_of_axis(task, j), .diverges = j == iotas.count - 1};
    Use use = {task, at, new_nest(s, 0, size_of_iotas(&s->c->sizes, iotas.items, iotas.count))};
    EACH (iota, iotas) add_use(s, ir_extent(*iota), use);
    return use;
}

static const Nest *nest_of(const Node *node, Use use) {
    return deeper(use.outer, whole_position(node, use.at).nest);
}

Size visits_of(const Node *node, Use use) { return nest_of(node, use)->visits; }

bool is_shared_by_row(const Node *node, Use use) {
    if (!use.at) return false;
    Index all = whole_position(node, use.at);
    return all.nest && !all.diverges;
}

/* The use, once it is settled that a team computes each element just once. */
Use computed_once(Schedule *s, const Node *node, Use use) {
    Size size = size_of(&s->c->sizes, node);
    Index *at = COPY(s->c->arena, Index, use.at, top_bit(node->axes) + 1);
    EACH_AXIS (k, node->axes) at[k].nest = at[k].nest ? new_nest(s, at[k].nest->depth, size) : NULL;
    return (Use){use.task, at, new_nest(s, 0, size)};
}

static bool axes_follow_task(const Node *node, Axes axes, Use use, int skipped) {
    Nodes shape = use.task->shape;
    if (!use.at || rank_of(axes) > shape.count - (skipped < shape.count)) return false;
    int place = 0;
    EACH_AXIS (k, axes) {
        place += place == skipped;
        const Node *own = node->iotas[k], *tasks = shape.items[place];
        bool alike =
            use.task->region->thread || own->ragged ? own == tasks : ir_extent(own) == ir_extent(tasks);
        if (!alike || use.at[k].hash != hash_of_axis(use.task, place++)) return false;
    }
    return true;
}

bool follows_task(const Node *node, Use use) { return follows_task_but(node, use, MAX_AXES); }

bool follows_task_but(const Node *node, Use use, int skipped) {
    return axes_follow_task(node, node->axes, use, skipped);
}

bool is_folded_in_row(const Node *node, Use use) {
    const Task *task = use.task;
    int last = top_bit(node->axes);
    if (task->rows < 1 || task->rows != rank_of(node->axes) - 1 ||
        !axes_follow_task(node, node->axes & ~AXIS(last), use, MAX_AXES))
        return false;
    EACH (fold, task->folds) {
        if ((*fold)->is.kind != NODE_FOLD || ir_length(*fold) != ir_extent(node->iotas[last])) continue;
        if (use.at[last].hash == hash_of_turn(*fold, task)) return true;
    }
    return false;
}

bool is_at_tasks_index(const Node *node, Use use) {
    if (!use.at || rank_of(node->axes) != use.task->shape.count) return false;
    int place = 0;
    EACH_AXIS (k, node->axes)
        if (use.at[k].hash != hash_of_axis(use.task, place++)) return false;
    return true;
}

static void pass_to_source(Schedule *s, const Node *index, Use use) {
    Node *source = index->in[0], *positions[MAX_AXES];
    ir_positions(index, positions);
    Index *at = new_positions(s, source->axes);
    EACH_AXIS (k, source->axes) {
        at[k] = position_of(positions[k], use.at);
        if (index->is.partial >> k & 1)
            at[k] =
                (Index){mix(at[k].hash, (uint64_t)index->id), at[k].nest, true, true}; /* in its own branch */
    }
    use.at = at;
    add_use(s, source, use);
    EACH_AXIS (k, index->is.partial) add_use(s, ir_extent(source->iotas[k]), use);
}

static Use inside_fold(Schedule *s, const Node *fold, Use use) {
    Sizes *sizes = &s->c->sizes;
    const Node *iota = ir_as_reduction(fold).iota;
    const Nest *outer = nest_of(fold, use);
    Size turns =
        is_segment(iota) ? size_of_number(sizes, RAGGED_TURNS) : size_of_extent(sizes, ir_extent(iota));
    const Region *region = s->regions.of[fold->id];
    if (region->thread && !region->has_arrays)
        turns = size_times(sizes, turns, size_of_number(sizes, TURNS_OF_A_LOOP));
    Index *at = new_positions(s, fold->axes | iota->axes);
    EACH_AXIS (k, fold->axes) at[k] = use.at[k];
    Index own = whole_position(fold, use.at);
    at[iota->is.number] =
        (Index){own.hash, new_nest(s, outer->depth + 1, size_times(sizes, outer->visits, turns)),
                own.in_branch || whole_position(ir_extent(iota), use.at).diverges, own.in_branch};
    add_use(s, ir_extent(iota), use);
    use.at = at;
    return use;
}

/* A select by position also counts for a part of a concat or a stack. Parts are made first, and so are
 * visited too late to keep their kernel short. */
static int length_of(const Node *node) {
    enum { PART_WORK = 16 };
    bool picks_part =
        ir_is_op(node, OP_SELECT) && !node->formula && node->in[0]->axes && node->in[0]->formula;
    return picks_part ? PART_WORK : work_of_node(node);
}

void pass_down(Schedule *s, Node *node, Use use) {
    NodeKind kind = node->is.kind;
    if (kind == NODE_IOTA || kind == NODE_VAR) return;
    if (node->loc.source) PUSH(s->c->arena, use.task->places, node->loc);
    use.task->work += length_of(node);
    if (pass_to_stages(s, node, &use)) return;
    if (kind == NODE_INDEX) pass_to_source(s, node, use);
    if (kind == NODE_FOLD) use = inside_fold(s, node, use);
    for (int i = kind == NODE_INDEX; i < node->count; i++) add_use(s, node->in[i], use);
}
