/* The steps for tasks, host loops and results. */
#include "compiler/plan/planner.h"

#include "compiler/codegen/codegen.h"
#include "compiler/codegen/gpu/cooperative.h"

static void drop(Planner *p, int slot) { add_step(p, (Step){STEP_DROP, slot}); }

static void drop_dying(Planner *p, const Task *task) {
    EACH (buffer, task->dying) drop(p, (*buffer)->slot);
    EACH (slot, p->scratch) drop(p, *slot);
    p->scratch.count = 0;
}

static int output_slot(const Planner *p, Take take) {
    return fate_of(p->s, take.tuple)->outputs[take.place]->slot;
}

/* Puts the source's elements in `slot`, as the only reference to them if the source dies here. */
static void hand_over(Planner *p, const Task *task, const Node *source, int slot) {
    if (fate_of(p->s, source)->blank) {
        allocate(p, slot, source);
        if (!(source->is.flags & UNSET)) add_step(p, (Step){STEP_ZERO, slot});
        return;
    }
    share_slot(p, slot, source->is.kind == NODE_PARAM ? source->is.number : buffer_of(p->s, source)->slot);
    if (can_take(p->s, task, source)) drop(p, buffer_of(p->s, source)->slot);
}

/* A task that only stores zeros is a memset. */
static bool stores_only_zeros(const Planner *p, const Task *task) {
    bool zeros = task->kind == TASK_ELEMENTS && !task->scatters.count;
    EACH (node, task->stores) zeros &= fate_of(p->s, *node)->blank;
    return zeros;
}

static void plan_kernel(Planner *p, Task *task) {
    EACH (take, task->takes) {
        hand_over(p, task, take->source, output_slot(p, *take));
        add_step(p, (Step){STEP_OWN, output_slot(p, *take)});
    }
    EACH (node, task->stores) allocate(p, buffer_of(p->s, *node)->slot, *node);
    for (int i = 0; task->kind != TASK_ELEMENTS && i < task->node->is.width; i++) {
        const Buffer *output = fate_of(p->s, task->node)->outputs[i];
        bool taken = false;
        EACH (take, task->takes) taken |= take->place == i;
        if (output && !taken) allocate(p, output->slot, output->node);
    }
    if (!stores_only_zeros(p, task)) {
        task->first_kernel = p->plan->kernels.count;
        launch_task(p, task);
        task->kernel_count = p->plan->kernels.count - task->first_kernel;
        return;
    }
    EACH (node, task->stores) add_step(p, (Step){STEP_ZERO, buffer_of(p->s, *node)->slot});
}

/* ---- Loops */

static void plan_region(Planner *p, const Region *region);

static void set(Planner *p, int to, int from) { add_step(p, (Step){STEP_SET, to, .in = {from}}); }

/* All variables change at once, so each next value passes through a temporary. */
static void end_turn(Planner *p, Loop loop, const Region *body) {
    int *temporaries = NEW(p->c->arena, int, loop.width);
    for (int i = 0; i < loop.width; i++) {
        if (is_on_host(p, loop.vars[i]))
            set(p, temporaries[i] = new_register(p), register_of(p, loop.nexts[i]));
        else
            share_slot(p, temporaries[i] = new_slot(p), buffer_of(p->s, loop.nexts[i])->slot);
    }
    drop_dying(p, body->end);
    for (int i = 0; i < loop.width; i++) {
        if (is_on_host(p, loop.vars[i])) {
            set(p, register_of(p, loop.vars[i]), temporaries[i]);
        } else {
            share_slot(p, buffer_of(p->s, loop.vars[i])->slot, temporaries[i]);
            drop(p, temporaries[i]);
        }
    }
}

static void start_loop(Planner *p, const Task *task, Loop loop) {
    for (int i = 0; i < loop.width; i++) {
        if (!is_on_host(p, loop.vars[i])) continue;
        int index = new_register(p);
        set(p, index, register_of(p, loop.inits[i]));
        bind_register(p, loop.vars[i], index);
        const Node *member = fate_of(p->s, task->node)->members[i];
        if (member) bind_register(p, member, index);
    }
    EACH (take, task->takes) hand_over(p, task, take->source, buffer_of(p->s, loop.vars[take->place])->slot);
}

/* Whether the steps launch kernels, and give the device nothing else that a graph could not hold. */
static bool only_launches(const Plan *plan, Steps steps) {
    bool launches = false;
    EACH (step, steps) {
        if (step->kind == STEP_FETCH || step->kind > STEP_LAUNCH) return false;
        if (step->kind != STEP_LAUNCH) continue;
        if (plan->kernels.items[step->kernel].cooperative) return false;
        launches = true;
    }
    return launches;
}

static void plan_loop(Planner *p, Task *task) {
    Loop loop = ir_as_loop(task->node);
    const Region *body = body_of(p->s, task);
    start_loop(p, task, loop);
    int first = loop.chunked ? begin_pass(p, task) : 0;

    Step step = {STEP_WHILE, .in = {register_of(p, loop.vars[condition_slot(task->node)])}, .body = {0}};
    Steps *outer = p->steps, *shadowed = p->bodies[body->level];
    p->steps = p->bodies[body->level] = &step.body;
    if (loop.chunked) begin_chunk(p, task);
    plan_region(p, body);
    end_turn(p, loop, body);
    if (loop.chunked) end_chunk(p, task, first);
    p->steps = outer;
    p->bodies[body->level] = shadowed;
    if (p->c->tuning.replay_batch > 1 && only_launches(p->plan, step.body))
        step.in[1] = p->c->tuning.replay_batch;
    task->is_replayed = step.in[1];
    add_step(p, step);
    if (loop.chunked) end_pass(p, task);

    EACH (take, task->takes) {
        int state = buffer_of(p->s, loop.vars[take->place])->slot;
        share_slot(p, output_slot(p, *take), state);
        drop(p, state);
    }
}

static void plan_region(Planner *p, const Region *region) {
    EACH (task, region->tasks) {
        if ((*task)->kind == TASK_HOST_LOOP && !can_cooperate(p, *task))
            plan_loop(p, *task);
        else
            plan_kernel(p, *task);
        drop_dying(p, *task);
    }
}

/* ---- The function */

static Result result_for(Planner *p, const Node *node) {
    Result result = {node->is.type};
    EACH_AXIS (k, node->axes) result.extents[result.rank++] = register_of(p, ir_extent(node->iotas[k]));
    bool in_register = is_on_host(p, node);
    result.source = in_register ? (Operand){OPERAND_REGISTER, register_of(p, node)}
                                : (Operand){OPERAND_SLOT, buffer_of(p->s, node)->slot};
    return result;
}

/* Checks come as early as they can, so that a wrong argument costs no work. */
static void run_checks(Planner *p, Nodes checks, bool late) {
    EACH (check, checks)
        if (is_on_host(p, *check) && fate_of(p->s, *check)->waits == late) register_of(p, *check);
}

void plan_schedule(Planner *p) {
    const Function *function = &p->c->function;
    Plan *plan = p->plan;
    plan->slot_count = plan->argument_count = function->param_count;
    plan->intakes = COPY(&plan->arena, Intake, p->c->intakes, function->param_count);
    EACH (buffer, p->s->buffers) (*buffer)->slot = new_slot(p);
    p->steps = &plan->steps;

    run_checks(p, function->preconditions, false);
    run_checks(p, function->effects, false);
    plan_region(p, p->s->regions.root);
    run_checks(p, function->preconditions, true);
    run_checks(p, function->effects, true);
    EACH (result, function->results) PUSH(&plan->arena, plan->results, result_for(p, *result));
    for (int k = 0; k < plan->results.count; k++) plan->results.items[k].let_out = is_let_out(p->c, k);
    plan->fits = register_of(p, p->c->sizes.assumed); /* last, since every stage asks questions */
    measure_kernels(p);
}
