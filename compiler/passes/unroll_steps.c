/* A counted loop of stencils becomes a loop that takes many steps a turn, and then loops of fewer for the
 * rest. To the schedule the steps of a turn are one chain of stencils. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/regions.h"
#include "compiler/analysis/shifts.h"
#include "compiler/passes/passes.h"

enum { FEWER = 3, FEW_STEPS = 3, MAX_HALO = 12 };

/* What one step asks of a march. */
typedef struct Footprint {
    bool irregular; /* it does more to its arrays than shift them and combine them */
    bool is_deep;
    const Node *stencil;
    int work, registers, reach;
} Footprint;

typedef struct Survey {
    Footprint *loops;           /* by id */
    int *reach;                 /* by id: how far away the state lies that a node depends on */
    Interval *read[DIRECTIONS]; /* by id: the offsets at which it is read */
} Survey;

static int larger(int a, int b) { return a > b ? a : b; }

static int registers_of(const Survey *survey, const Node *source) {
    Interval rows = survey->read[DOWN][source->id];
    return registers_for(source, rows.high - rows.low, survey->read[ACROSS][source->id]);
}

static void add_shift(Survey *survey, Footprint *step, const Node *node, const Shift *shift) {
    const Node *source = node->in[0];
    survey->reach[node->id] += reach_of(shift);
    step->is_deep |= shift->is_deep;
    step->registers -= registers_of(survey, source);
    for (Direction d = DOWN; d < DIRECTIONS; d++)
        survey->read[d][source->id] = interval_join(survey->read[d][source->id], shift->along[d].all);
    step->registers += registers_of(survey, source);
    if (shift->is_stencil) step->stencil = node;
}

/* Every step of a turn reads the same coefficients, and the same old state where a select leaves that alone.
 */
static bool outlasts_step(const Node *operand, const Node *user) {
    return top_bit(operand->free) < top_bit(user->free) ||
           (ir_is_op(user, OP_SELECT) && operand->is.kind == NODE_VAR);
}

static void add_node(Survey *survey, Footprint *step, const Node *node, const Shift *shift) {
    for (int i = 0; i < node->count; i++) {
        const Node *operand = node->in[i];
        survey->reach[node->id] = larger(survey->reach[node->id], survey->reach[operand->id]);
        if (node->axes && comes_in_rows(operand, node) && outlasts_step(operand, node))
            step->registers += registers_for(operand, 1, (Interval){0});
    }
    if (shift)
        add_shift(survey, step, node, shift);
    else if (node->axes && is_pointwise(node))
        step->work += work_of_node(node);
    else
        step->irregular |= node->is.kind != NODE_VAR && !(node->is.kind == NODE_OP && node->formula);
    step->irregular |= node->is.kind == NODE_STORE;
    step->reach = larger(step->reach, survey->reach[node->id]);
}

static bool fits_march(const Compilation *c, Footprint step, int steps) {
    return steps * step.reach <= (step.is_deep ? DEEP_HALO : MAX_HALO) &&
           steps * step.registers <= registers_to_march(c, step.is_deep) &&
           steps * step.work <= c->tuning.march_work;
}

/* The tiles of a small array are short, and with many steps they would mostly be warming up. */
static int most_steps(Compilation *c, const Node *stencil) {
    double fill = device_threads(c) * (c->tuning.march_step_fill / 100.);
    int most = c->tuning.march_steps;
    while (most > FEW_STEPS && !size_reaches(&c->sizes, size_of(&c->sizes, stencil), fill * most * most))
        most = (most + 1) / 2;
    return most;
}

static int steps_a_turn(Compilation *c, Footprint step) {
    if (step.irregular || !step.stencil || !shift_is_large(c, step.stencil)) return 1;
    int steps = most_steps(c, step.stencil);
    while (steps > 1 && !fits_march(c, step, steps)) steps--;
    return steps;
}

/* The slot of the variable that counts from 0 up to an invariant limit, if that alone ends the loop; or 0. */
static int find_counter(Graph *g, Loop loop) {
    Node *goes_on = loop.nexts[0];
    if (!ir_is_op(goes_on, OP_LT) || goes_on->axes || goes_on->in[1]->free & loop.vars[0]->free) return 0;
    for (int i = 1; i < loop.width; i++)
        if (loop.nexts[i] == goes_on->in[0] && ir_is_int(loop.inits[i], 0) &&
            loop.vars[i]->is.type == ARR_I64 &&
            loop.nexts[i] == ir_binary(g, OP_ADD, loop.vars[i], ir_int(g, 1)) &&
            loop.inits[0] == ir_binary(g, OP_LT, loop.inits[i], goes_on->in[1]))
            return i;
    return 0;
}

/* Runs from `inits` while `steps` more are due. */
static Node *unrolled(Graph *g, Loop loop, int counter, Node **inits, int steps) {
    int level = loop.vars[0]->is.binder.level;
    Binder binder = ir_loop_binder(g, level);
    Node **vars = NEW(&g->arena, Node *, loop.width), **state = vars;
    for (int i = 0; i < loop.width; i++)
        vars[i] = ir_var(g, binder, i, loop.vars[i]->is.type, loop.vars[i]->in, loop.vars[i]->count);
    for (int k = 0; k < steps; k++) {
        Node **nexts = COPY(&g->arena, Node *, loop.nexts, loop.width);
        state[0] = k ? ir_bool(g, true) : vars[0];
        ir_substitute(g, nexts, loop.width, level, state);
        state = nexts;
    }
    Node *limit = ir_binary(g, OP_SUB, loop.nexts[0]->in[1], ir_int(g, steps - 1));
    inits[0] = ir_binary(g, OP_LT, inits[counter], limit);
    state[0] = ir_binary(g, OP_LT, state[counter], limit);
    return with_flag(g, ir_loop(g, (Loop){loop.width, vars, inits, state}), steps > 1 ? SEVERAL_STEPS : 0);
}

static bool fills_its_state(Loop loop) {
    bool all = true;
    for (int i = 0; i < loop.width; i++) all &= loop.nexts[i]->axes == loop.vars[i]->axes;
    return all;
}

static Node *unroll(Rewrite *r, Node *old) {
    const Footprint *loops = r->env;
    if (old->is.kind != NODE_LOOP || old->is.flags & IN_THREAD || !loops[old->id].stencil) return NULL;
    Node *node = copied(r, old);
    Loop loop = ir_as_loop(node);
    int counter = fills_its_state(loop) ? find_counter(r->g, loop) : 0;
    int most = counter ? steps_a_turn(r->c, loops[old->id]) : 1;
    if (most == 1) return node;

    const Node *limit = loop.nexts[0]->in[1];
    int64_t left = limit->high;
    Node **inits = COPY(r->c->arena, Node *, loop.inits, loop.width);
    for (int steps = most; left > 0; steps = larger(steps / FEWER, 1)) {
        if (left < steps) steps = (int)left;
        node = unrolled(r->g, loop, counter, inits, steps);
        for (int i = 1; i < loop.width; i++) inits[i] = ir_member(r->g, node, i);
        left = ir_is_const(limit) ? left % steps : steps - 1;
    }
    return node;
}

void unroll_steps(Compilation *c) {
    Regions regions = find_regions(c);
    Shift **shifts = find_shifts(c);
    Survey survey = {NODE_TABLE_OF(c, Footprint),
                     NODE_TABLE_OF(c, int),
                     {[DOWN] = NODE_TABLE_OF(c, Interval), NODE_TABLE_OF(c, Interval)}};
    bool any = false;
    EACH (node, c->nodes) {
        const Node *owner = regions.of[(*node)->id]->owner;
        if (!owner) continue;
        add_node(&survey, &survey.loops[owner->id], *node, shifts[(*node)->id]);
        any |= survey.loops[owner->id].stencil != NULL;
    }
    if (any) rewrite(c, unroll, survey.loops);
}
