/* Loops. The variables that a loop changes become its state. The body is built on the hope that each keeps
 * its kind and its extents, and again for as long as that proves wrong. */
#include "frontend/builder/sequence.h"

/* One array of the state. */
typedef struct Cell {
    Value *first;
    Kind kind;
    Axes varying; /* the axes whose extents change */
    int slot;     /* its first variable: those extents, then the array or its scalars */
    Value *current;
} Cell;

typedef struct Looping {
    Variable *const *changed;
    int count;
    Block condition, body;
    Value *array; /* what a `for` walks, */
    Node *turns;  /* and its length */
    bool chunked, across_ranks;

    LIST(Cell) cells;
    Binder binder;
    Nodes vars, inits, nexts;
} Looping;

static Node *add_var(Builder *b, Looping *loop, Node *init, Shape shape, bool batched) {
    Nodes iotas = {0};
    for (int k = 0; batched && k < b->depth; k++) PUSH(b->arena, iotas, b->batch[k]);
    for (int k = 0; k < shape.rank; k++) PUSH(b->arena, iotas, own_iota(b, shape, k));
    Node *var = ir_var(b->graph, loop->binder, loop->vars.count, init->is.type, iotas.items, iotas.count);
    PUSH(b->arena, loop->vars, var);
    PUSH(b->arena, loop->inits, init);
    PUSH(b->arena, loop->nexts, var);
    return var;
}

/* ---- Cells */

/* How many scalars the array is held as, or 0 if it is held whole. */
static int scalars_of(Builder *b, const Cell *cell) {
    int64_t size = constant_size(shape_of(cell->first), SHORT_ARRAY);
    return b->depth && cell->first->rank && size > 0 ? (int)size : 0;
}

/* The nodes that hold a value of the cell, by slot. */
static Nodes take_apart(Builder *b, const Cell *cell, Value *array) {
    Nodes parts = {0};
    Shape shape = shape_of(array);
    EACH_AXIS (k, cell->varying) PUSH(b->arena, parts, shape.extents[k]);
    for (int i = 0; i < scalars_of(b, cell); i++) {
        Node *at[MAX_RANK];
        peel_position(b, shape, INT(i), at);
        PUSH(b->arena, parts, node_at(b, array, at, 0));
    }
    if (!scalars_of(b, cell))
        PUSH(b->arena, parts, cell->varying ? stored(b, array) : spread(b, array, shape)->node);
    return parts;
}

static Shape shape_in(Builder *b, const Cell *cell, Node *const *slots) {
    Shape shape = shape_of(cell->first);
    EACH_AXIS (k, cell->varying) shape.extents[k] = natural(b, *slots++);
    return shape;
}

static Value *put_together(Builder *b, const Cell *cell, Node *const *slots) {
    Shape shape = shape_in(b, cell, slots);
    slots += __builtin_popcount(cell->varying);
    Node *iotas[MAX_RANK];
    own_iotas(b, shape, iotas);
    int count = scalars_of(b, cell);
    Node *node = count ? select_among(b, flat_position(b, shape, iotas), slots, count) : slots[0];
    return new_array(b, node, shape, cell->kind.weak);
}

static void open_cell(Builder *b, Looping *loop, Cell *cell) {
    Nodes inits = take_apart(b, cell, adapt(b, cell->first, cell->kind));
    cell->slot = loop->vars.count;
    for (int i = 0; i < inits.count; i++) {
        bool is_array = i == inits.count - 1 && !scalars_of(b, cell);
        add_var(b, loop, inits.items[i],
                is_array ? shape_in(b, cell, loop->vars.items + cell->slot) : (Shape){0}, true);
    }
    cell->current = put_together(b, cell, loop->vars.items + cell->slot);
}

/* Whether it does where it is assigned: under a guard, the next extent is a choice of that and the old. */
static bool surely_changes(Builder *b, Node *before, Node *next) {
    while (ir_is_op(next, OP_SELECT) && (next->in[1] == before || next->in[2] == before))
        next = next->in[next->in[1] == before ? 2 : 1];
    return ir_is_int(BINARY(EQ, next, before), false);
}

/* Sets the cell's next value; or learns why it cannot, and gives false. */
static bool close_cell(Builder *b, Looping *loop, Cell *cell, Value *next) {
    Cell hoped = *cell;
    Shape shape = shape_of(next), before = shape_of(cell->current);
    cell->kind = kind_of(next);
    for (int k = 0; k < shape.rank; k++) {
        if (cell->varying >> k & 1) continue;
        /* A lambda's loop cannot change an extent, so there one that may be the same must be. */
        bool may_be_same = b->depth && !surely_changes(b, before.extents[k], shape.extents[k]);
        if (may_be_same || known_equal(b, shape.extents[k], before.extents[k]))
            require_equal(b, shape, k, before, k);
        else
            cell->varying |= AXIS(k);
        shape.extents[k] = before.extents[k];
    }
    if (cell->varying && b->depth) refuse_ragged(b, "carry through a loop");
    if (cell->varying != hoped.varying || !same_kind(cell->kind, hoped.kind)) return false;
    Nodes nexts = take_apart(b, cell, spread(b, next, shape));
    for (int i = 0; i < nexts.count; i++) loop->nexts.items[cell->slot + i] = nexts.items[i];
    return true;
}

static void find_cells(Builder *b, Looping *loop) {
    for (int i = 0; i < loop->count; i++) {
        Values leaves = leaves_of(b, unclipped(b, loop->changed[i]->value, ALL_AXES));
        EACH (leaf, leaves) {
            for (int k = 0; k < (*leaf)->rank; k++)
                if ((*leaf)->extents[k]->axes) refuse_ragged(b, "carry through a loop");
            PUSH(b->arena, loop->cells, (Cell){.first = *leaf, .kind = kind_of(*leaf)});
        }
    }
}

/* Gives each variable its cells' current values. */
static void set_variables(Builder *b, Looping *loop) {
    const Cell *cell = loop->cells.items;
    for (int i = 0; i < loop->count; i++) {
        Values leaves = leaves_of(b, loop->changed[i]->value);
        EACH (leaf, leaves) *leaf = (cell++)->current;
        loop->changed[i]->value = from_leaves(b, loop->changed[i]->value, leaves.items);
    }
}

static bool close_cells(Builder *b, Looping *loop) {
    bool settled = true;
    Cell *cell = loop->cells.items;
    for (int i = 0; i < loop->count; i++) {
        Values leaves = leaves_of(b, loop->changed[i]->value);
        EACH (leaf, leaves) settled &= close_cell(b, loop, cell++, unclipped(b, *leaf, ALL_AXES));
    }
    return settled;
}

/* ---- Turns. Each of these runs the body, and gives the condition for another turn. */

static Node *turn_of_while(Builder *b, Looping *loop) {
    loop->body.run(b, NULL, loop->body.env);
    b->turn->condition = UNARY(NOT, b->turn->broken);
    return as_condition(b, loop->condition.run(b, NULL, loop->condition.env));
}

static Node *turn_of_for(Builder *b, Looping *loop) {
    bool ragged = loop->turns->axes != 0;
    int slot = loop->vars.count;
    Node *counter = natural(b, add_var(b, loop, INT(0), (Shape){0}, ragged)),
         *next = BINARY(ADD, counter, INT(1));
    loop->nexts.items[slot] = ragged ? SELECT(b->turn->active, next, counter) : next;
    if (!ragged) facts_of(b, counter)->below = loop->turns;

    Values rows = leaves_of(b, loop->array);
    EACH (row, rows) *row = row_at(b, *row, counter, ragged || !within(b, loop->turns, (*row)->extents[0]));
    loop->body.run(b, computed(b, from_leaves(b, loop->array, rows.items)), loop->body.env);
    return BINARY(LT, next, loop->turns);
}

/* Builds one turn, and tells whether the hopes held. The turn's assertions are left in the builder. */
static bool run_turn(Builder *b, Looping *loop, Node *entry) {
    loop->vars = loop->inits = loop->nexts = (Nodes){0};
    loop->binder = ir_loop_binder(b->graph, b->level - 1);
    Node *active = add_var(b, loop, entry, (Shape){0}, true);
    EACH (cell, loop->cells) open_cell(b, loop, cell);
    set_variables(b, loop);

    b->asserted = NULL;
    b->turn = guard_push(b, BOOL(true));
    b->turn->entry = entry;
    b->turn->active = b->depth ? active : NULL;
    b->turn->broken = BOOL(false);
    Node *again = loop->array ? turn_of_for(b, loop) : turn_of_while(b, loop);
    again = BINARY(AND, UNARY(NOT, b->turn->broken), again);
    loop->nexts.items[0] = b->depth ? BINARY(AND, active, again) : again;

    b->turn->condition = BOOL(true);
    bool settled = close_cells(b, loop);
    guard_pop(b);
    return settled;
}

static void run_loop(Builder *b, Looping *loop, Node *first_condition) {
    Node *entry = BINARY(AND, guard_here(b), first_condition), *outer_asserted = b->asserted;
    Guard *outer_turn = b->turn;
    uint64_t private = b->private, level = LEVEL(b->level);
    find_cells(b, loop);

    if (b->depth) b->private |= level;
    b->level++;
    while (!run_turn(b, loop, entry)) continue;
    b->level--;
    b->private = private;
    b->turn = outer_turn;

    Node *asserted = b->asserted;
    bool carries = asserted && asserted->free & level;
    if (carries) {
        Node *so_far = add_var(b, loop, BOOL(true), (Shape){0}, true);
        loop->nexts.items[loop->nexts.count - 1] = BINARY(AND, so_far, asserted);
    }
    /* A `while` may end only if the assertions hold, so those that no turn computes come before the first. */
    Node **starts = &loop->inits.items[0];
    bool may_go_on = !loop->array && !loop->chunked;
    if (may_go_on && outer_asserted) *starts = BINARY(AND, outer_asserted, *starts);
    if (may_go_on && asserted && !carries) *starts = BINARY(AND, asserted, *starts);
    Loop parts = {loop->vars.count,  loop->vars.items,         loop->inits.items,
                  loop->nexts.items, .chunked = loop->chunked, loop->across_ranks};
    Nodes finals = members_of(b, ir_loop(b->graph, parts));
    EACH (cell, loop->cells) cell->current = put_together(b, cell, finals.items + cell->slot);
    set_variables(b, loop);
    b->asserted = outer_asserted;
    if (asserted) add_asserted(b, carries ? finals.items[finals.count - 1] : asserted);
}

/* Only a variable of this call can be state. An assignment to any other fails when it is reached. */
static Looping start(Builder *b, Variable *const *changed, int count, Block body) {
    Variable **own = NEW(b->arena, Variable *, count);
    Looping loop = {own, .body = body};
    for (int i = 0; i < count; i++)
        if (changed[i]->frame == b->frame) own[loop.count++] = changed[i];
    return loop;
}

static Binder run_while(Builder *b, Looping loop, Block condition) {
    loop.condition = condition;
    run_loop(b, &loop, as_condition(b, condition.run(b, NULL, condition.env)));
    return loop.binder;
}

void build_while(Builder *b, Variable *const *changed, int count, Block condition, Block body) {
    run_while(b, start(b, changed, count, body), condition);
}

Binder chunked_while(Builder *b, Variable *const *changed, int count, Block condition, Block body,
                     bool across_ranks) {
    Looping loop = start(b, changed, count, body);
    loop.chunked = true;
    loop.across_ranks = across_ranks;
    return run_while(b, loop, condition);
}

void build_for(Builder *b, Variable *const *changed, int count, Value *array, Block body) {
    if (array->kind == VALUE_SEQUENCE) {
        for_in_sequence(b, changed, count, array, body);
        return;
    }
    Looping loop = start(b, changed, count, body);
    loop.array = array;
    loop.turns = shared_length(b, array);
    run_loop(b, &loop, BINARY(LT, INT(0), loop.turns));
}

/* Skips the rest of the turn, and gives the condition under which that happens. */
static Node *skip(Builder *b, const char *word) {
    if (!b->turn) build_fail(b, "%s is outside any loop of its function", word);
    Node *here = guard_since(b, b->turn), *reached = BINARY(AND, b->turn->condition, here);
    b->turn->condition = BINARY(AND, b->turn->condition, UNARY(NOT, here));
    return reached;
}

void build_break(Builder *b) {
    Node *reached = skip(b, "break");
    b->turn->broken = BINARY(OR, b->turn->broken, reached);
}

void build_continue(Builder *b) { skip(b, "continue"); }
