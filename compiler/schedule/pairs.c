/* Finds the operands of a fold over all pairs, and gives the fold to a task that can walk it in tiles. */
#include "compiler/schedule/pairs.h"

#include "compiler/analysis/panels.h"
#include "compiler/schedule/internal.h"

enum {
    MOST_OPERANDS = 8,
    LEAST_SIDE = 8,
    LEAST_COLUMNS = 512,   /* where there are no rows */
    MOST_STORED = 1 << 28, /* bytes, of a fold that is stored only to have tiles */
};

typedef struct Search {
    Schedule *s;
    Pairs pairs;
    Map paths, seen;
} Search;

/* Indices at the same positions share a path, and so their operands. */
static const Path *path_through(Search *search, const Path *outer, const Node *index) {
    struct {
        const Path *outer;
        Node *at[MAX_AXES];
    } key = {outer};
    ir_positions(index, key.at);
    Arena *arena = search->s->c->arena;
    Path **slot = (Path **)map_slot(arena, &search->paths, &key, sizeof key);
    if (*slot) return *slot;
    Path *path = *slot = COPY(arena, Path, (&(Path){outer, index}), 1);
    EACH_AXIS (k, index->in[0]->axes) {
        if (key.at[k]->axes & outer->rows) path->rows |= AXIS(k);
        if (key.at[k]->axes & outer->columns) path->columns |= AXIS(k);
        if (key.at[k]->axes & outer->depth) path->depth |= AXIS(k);
    }
    return path;
}

static bool is_plain_view(const Node *node) {
    bool is = node->is.kind == NODE_INDEX && !node->is.partial;
    for (int i = 1; is && i < node->count; i++) is = node->in[i]->formula;
    return is;
}

/* False if what varies with each pair is more than arithmetic. */
static bool find_operands(Search *search, Node *node, const Path *path) {
    if (!(node->axes & path->depth) || node->formula) return true;
    Arena *arena = search->s->c->arena;
    const void *key[] = {node, path};
    void **seen = map_slot(arena, &search->seen, (const void *)key, sizeof key);
    if (*seen) return true;
    *seen = node;
    if (!(node->axes & path->columns) || (search->pairs.rows && !(node->axes & path->rows))) {
        PUSH(arena, search->pairs.operands, (PairOperand){node, path});
        return search->pairs.operands.count <= MOST_OPERANDS;
    }
    if (buffer_of(search->s, node) || search->seen.count > LONG_KERNEL) return false;
    if (is_plain_view(node)) return find_operands(search, node->in[0], path_through(search, path, node));
    search->pairs.work += work_of_node(node);
    bool found = node->is.kind == NODE_OP || node->is.kind == NODE_CHECK;
    for (int i = 0; found && i < node->count; i++) found = find_operands(search, node->in[i], path);
    return found;
}

static bool reaches(Schedule *s, const Node *iota, int least) {
    return size_reaches(&s->c->sizes, size_of_extent(&s->c->sizes, ir_extent(iota)), least);
}

static const Pairs *pairs_along(Schedule *s, const Node *fold, Node *rows, Node *columns) {
    Reduction parts = ir_as_reduction(fold);
    Path top = {
        .rows = rows ? AXIS(rows->is.number) : 0, AXIS(columns->is.number), AXIS(parts.iota->is.number)};
    if (ir_length(fold)->axes & (top.rows | top.columns)) return NULL;
    const Path *path = COPY(s->c->arena, Path, &top, 1);
    Search search = {s, {fold, rows, columns}};
    for (int i = 0; i < fold->is.width; i++)
        if (!find_operands(&search, parts.inputs[i], path)) return NULL;
    const Tuning *t = &s->c->tuning;
    bool repays =
        search.pairs.operands.count && reaches(s, parts.iota, rows ? t->pair_depth : t->line_depth) &&
        reaches(s, columns, rows ? LEAST_SIDE : LEAST_COLUMNS) && (!rows || reaches(s, rows, LEAST_SIDE)) &&
        size_reaches(&s->c->sizes, size_of(&s->c->sizes, fold), device_threads(s->c) / 2.);
    return repays ? COPY(s->c->arena, Pairs, &search.pairs, 1) : NULL;
}

const Pairs *pairs_of(Schedule *s, const Node *fold) {
    if (fold->is.kind != NODE_FOLD || !fold->axes || fold->ragged || is_held(fold) || !for_gpu(s->c) ||
        s->c->options.unfused || s->regions.of[fold->id]->thread || is_segment(ir_as_reduction(fold).iota))
        return NULL;
    Nodes shape = ir_shape(s->c->function.graph, fold);
    Node *columns = shape.items[shape.count - 1];
    const Pairs *pairs = shape.count > 1 ? pairs_along(s, fold, shape.items[shape.count - 2], columns) : NULL;
    return pairs ? pairs : pairs_along(s, fold, NULL, columns);
}

bool claim_pairs(Schedule *s, Node *node) {
    const Fate *fate = fate_of(s, node);
    Use use = fate->uses.items[0];
    Task *task = use.task;
    if (fate->uses.count != 1 || task->pairs || task->kind != TASK_ELEMENTS || task->node || task->rider ||
        task->rows >= 0 || task->scatters.count || is_marching(task) || !follows_task(node, use) ||
        !is_at_tasks_index(node, use) || !pairs_of(s, node))
        return false;
    task->pairs = node;
    return true;
}

/* Inlined, it would take no memory at all, so its size must be sure to be modest. */
bool wants_own_tiles(Schedule *s, Node *node) {
    Sizes *sizes = &s->c->sizes;
    const Pairs *pairs = pairs_of(s, node);
    if (!pairs || !pairs->rows || is_short(ir_length(node))) return false;
    EACH_AXIS (k, node->axes)
        if (!size_is_known(sizes, ir_extent(node->iotas[k]))) return false;
    return !size_reaches(sizes, size_of(sizes, node), (double)MOST_STORED / bytes_of_total(node) + 1);
}
