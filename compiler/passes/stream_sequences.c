/* Decides which arguments and results move a chunk at a time.
 *
 * A window stays one if nothing needs its argument whole, and else becomes an index into that. A result that
 * has a sink, and that a chunked loop only fills, becomes that loop's latest chunk. */
#include "compiler/analysis/users.h"
#include "compiler/passes/passes.h"

/* ---- Results */

/* Only fromSeq starts a variable of such a loop unset. */
static bool is_only_filled(const Node *result, const int *users) {
    if (result->is.kind != NODE_STORE || users[result->id] > 1) return false;
    const Node *member = result->in[0];
    if (member->is.kind != NODE_MEMBER || users[member->id] > 1 || !ir_is_chunked(member->in[0]))
        return false;
    Loop loop = ir_as_loop(member->in[0]);
    const Node *init = loop.inits[member->is.number], *next = loop.nexts[member->is.number];
    return init->is.kind == NODE_STORE && init->is.flags & UNSET && next->is.kind == NODE_MEMBER &&
           next->in[0]->is.kind == NODE_SCATTER;
}

/* The variable's new extent goes last. */
static Node *with_latest_chunk(Graph *g, const Node *node, int slot) {
    Loop loop = ir_as_loop(node);
    WiderLoop wider = ir_widen_loop(g, loop);
    Node **vars = wider.vars, **inits = wider.inits, **nexts = wider.nexts;
    Scatter rows = ir_as_scatter(nexts[slot]->in[0]);
    Type type = vars[slot]->is.type;
    Node **iotas = COPY(&g->arena, Node *, rows.domain, rows.domain_rank);
    nexts[loop.width] = ir_extent(iotas[0]);
    nexts[slot] = ir_store(g, rows.values[0], iotas, rows.domain_rank);
    iotas[0] = ir_iota(g, 0, inits[loop.width] = ir_int(g, 0));
    inits[slot] = ir_unset(g, type, iotas, rows.domain_rank);
    iotas[0] = ir_iota(g, 0, vars[loop.width] = ir_var(g, node->is.binder, loop.width, ARR_I64, NULL, 0));
    vars[slot] = ir_var(g, node->is.binder, slot, type, iotas, rows.domain_rank);
    return ir_loop(g, (Loop){wider.width, vars, inits, nexts, .chunked = true, loop.across_ranks});
}

static Node *let_out(Rewrite *r, Node *old) {
    const Compilation *c = r->c;
    Node *loop = NULL;
    for (int k = 0; k < c->function.results.count; k++) {
        if (!is_let_out(c, k)) continue;
        Node *result = c->function.results.items[k], *member = result->in[0];
        if (old == result) return ir_store(r->g, rewritten(r, member), NULL, 0);
        if (old == member->in[0])
            loop = with_latest_chunk(r->g, loop ? loop : copied(r, old), member->is.number);
    }
    return loop;
}

/* For a result that is only gathered from the ranks, their own part of it; else NULL. */
static Node *own_part(const Node *result, const int *users) {
    const Node *member = result->is.kind == NODE_STORE && users[result->id] == 1 ? result->in[0] : NULL;
    if (!member || member->is.kind != NODE_MEMBER || users[member->id] > 1) return NULL;
    const Node *call = member->in[0];
    return call->is.kind == NODE_FOREIGN && call->is.number == ROUTINE_GATHER ? call->in[0] : NULL;
}

static void stream_results(Compilation *c) {
    const int *users = count_users(c);
    Nodes *results = &c->function.results;
    results->items = COPY(c->arena, Node *, results->items, results->count);
    for (int k = 0; k < results->count && k < MAX_OUTLETS; k++) {
        Node *part = own_part(results->items[k], users), *result = part ? part : results->items[k];
        if (!(c->options.sinks >> k & 1) || !is_only_filled(result, users)) continue;
        results->items[k] = result;
        c->outlets |= (uint64_t)1 << k;
    }
    if (!c->outlets) return;
    c->nodes = ir_reachable(c->arena, &c->function);
    rewrite(c, let_out, NULL);
}

/* ---- Arguments */

typedef struct Windows {
    Node *loop; /* the first to have one */
    bool several, nested, skips, whole, crosswise;
} Windows;

/* Whether a window has a row for each element. Rows that are grouped have an extent made of the count. */
static bool is_turns_own(const Node *window) {
    return ir_window_first(window)->is.kind == NODE_VAR && ir_is_op(ir_extent(window->in[0]), OP_MAX);
}

static Windows find_windows(const Compilation *c, Node *const *loops, int argument) {
    Windows w = {0};
    const Node *first = NULL;
    EACH (each, c->nodes) {
        const Node *node = *each;
        if (node->is.kind != NODE_PARAM || node->is.number != argument) continue;
        w.whole |= !ir_is_window(node);
        if (!ir_is_window(node)) continue;
        Node *loop = loops[ir_window_binder(node).id];
        if (!first) first = node, w.loop = loop;
        w.several |= node != first;
        w.nested |= node != first && (loop == w.loop || loop->is.binder.level != w.loop->is.binder.level);
        w.crosswise |= ir_window_axes(node) != AXIS(0);
        w.skips |= !is_turns_own(node);
    }
    return w;
}

static Intake intake_of(Compilation *c, Node *const *loops, int argument) {
    Windows w = find_windows(c, loops, argument);
    if (!w.loop || w.whole || w.nested || !size_is_dense(&c->sizes, argument)) return (Intake){READ_WHOLE};
    if (w.crosswise) return (Intake){size_is_remote(&c->sizes, argument) ? READ_IN_SLICES : READ_WHOLE};
    if (w.several || w.skips || w.loop->free || w.loop->is.flags & ACROSS_RANKS)
        return (Intake){READ_IN_CHUNKS};
    return (Intake){READ_ONCE, w.loop->is.binder.id};
}

/* Marks the nodes of a length, if it is that of an argument that the pass reads, or of a zip of such. */
static bool mark_length(const Compilation *c, const Node *length, int pass, bool *marked) {
    const Attributes *is = &length->is;
    if (marked[length->id]) return true;
    marked[length->id] = true;
    if (is->kind == NODE_PROPERTY)
        return is->flags == PROPERTY_EXTENT && !is->axis && c->intakes[is->number].pass == pass;
    if (is->kind != NODE_CHECK) return false;
    const Node *least = length->in[0], *equal = length->in[1];
    marked[least->id] = marked[equal->id] = true;
    return ir_is_op(least, OP_MIN) && ir_is_op(equal, OP_EQ) && least->in[0] == equal->in[0] &&
           least->in[1] == equal->in[1] && mark_length(c, least->in[0], pass, marked) &&
           mark_length(c, least->in[1], pass, marked);
}

/* Whether the loop alone has use for the marked lengths, other than to ask if they are 0. */
static bool is_sole_user(const Compilation *c, const Node *loop, const bool *marked) {
    EACH (result, c->function.results)
        if (marked[(*result)->id]) return false;
    EACH (each, c->nodes) {
        const Node *node = *each;
        if (marked[node->id] || (ir_is_op(node, OP_LT) && ir_is_int(node->in[0], 0))) continue;
        for (int i = 0; i < node->count; i++)
            if (marked[node->in[i]->id] && (node != loop || i != loop->is.width + CHUNK_LENGTH)) return false;
    }
    return true;
}

static void let_length_wait(Compilation *c, const Node *loop) {
    bool *marked = NODE_TABLE_OF(c, bool);
    if (!mark_length(c, ir_as_loop(loop).inits[CHUNK_LENGTH], loop->is.binder.id, marked) ||
        !is_sole_user(c, loop, marked))
        return;
    EACH (node, c->nodes)
        if (marked[(*node)->id] && (*node)->is.kind == NODE_PROPERTY)
            c->intakes[(*node)->is.number].way = READ_TO_THE_END;
}

static Node *as_index(Rewrite *r, Node *window) {
    Graph *g = r->g;
    Axes fixed = ir_window_axes(window);
    int argument = window->is.number, inner = rank_of(window->axes), rank = inner - 1 + rank_of(fixed);
    Node **own = rewritten_all(r, window->in, inner), *iotas[ARR_MAX_RANK], *at[ARR_MAX_RANK];
    Node *row = ir_binary(g, OP_ADD, rewritten(r, ir_window_first(window)), own[0]);
    for (int k = rank - 1; k >= 0; k--) {
        bool is_fixed = fixed >> k & 1, is_outermost = !(fixed & (AXIS(k) - 1));
        Node *extent =
            is_fixed ? ir_property(g, argument, PROPERTY_EXTENT, k, ARR_I64) : ir_extent(own[--inner]);
        iotas[k] = ir_iota(g, k, extent);
        at[k] = !is_fixed ? own[inner] : is_outermost ? row : ir_binary(g, OP_IMOD, row, extent);
        if (is_fixed && !is_outermost) row = ir_binary(g, OP_IDIV, row, extent);
    }
    return ir_index(g, ir_param(g, argument, window->is.type, iotas, rank), at, rank, 0);
}

/* The size of a chunk is not known until the loop starts. Capping it by the length changes nothing, but gives
 * the size classes something to go on. */
static Node *capped_size(Rewrite *r, Node *old, const Node *loop) {
    return ir_binary(r->g, OP_MIN, copied(r, old), rewritten(r, ir_as_loop(loop).inits[CHUNK_LENGTH]));
}

static Node *with_bare_size(Rewrite *r, Node *old) {
    Node **in = rewritten_all(r, old->in, old->count);
    in[CHUNK_SIZE] = in[2 * old->is.width + CHUNK_SIZE] = copied(r, old->in[CHUNK_SIZE]);
    return ir_rebuild(r->g, old, in);
}

static Node *read_windows(Rewrite *r, Node *old) {
    Node *const *loops = r->env;
    const Attributes *is = &old->is;
    if (ir_is_window(old)) return r->c->intakes[is->number].way == READ_WHOLE ? as_index(r, old) : NULL;
    if (ir_is_chunked(old)) return with_bare_size(r, old);
    bool may_be_size = is->kind == NODE_VAR && is->number == CHUNK_SIZE && is->binder.id > 0;
    return may_be_size && loops[is->binder.id] ? capped_size(r, old, loops[is->binder.id]) : NULL;
}

void stream_sequences(Compilation *c) {
    c->intakes = NEW(c->arena, Intake, c->function.param_count);
    stream_results(c);
    Node **loops = NEW(c->arena, Node *, c->function.graph->binders + 1); /* the chunked ones, by binder */
    bool any = false;
    EACH (node, c->nodes)
        if (ir_is_chunked(*node)) any = (loops[(*node)->is.binder.id] = *node);
    if (!any) return;
    for (int k = 0; k < c->function.param_count; k++) c->intakes[k] = intake_of(c, loops, k);
    EACH (node, c->nodes)
        if (ir_is_chunked(*node)) let_length_wait(c, *node);
    rewrite(c, read_windows, (void *)loops);
}
