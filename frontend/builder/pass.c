/* One pass over a sequence: a chunked loop, each turn of which builds a chunk and hands it to a consumer. */
#include "frontend/builder/sequence.h"

/* A sequence that the pass needs. Its sources come before it. */
typedef struct Stage {
    const Sequence *sequence;
    Value *first_carry;
    Variable *carry;
    Value *chunk;
} Stage;

struct Passing {
    Consumer consumer;
    LIST(Stage) stages;
    Variable *start, *size, *length;
};

static Stage *stage_of(const Passing *p, const Sequence *sequence) {
    EACH (stage, p->stages)
        if (stage->sequence == sequence) return stage;
    return NULL;
}

static Value *carry_at_start(Builder *b, const Passing *p, const Sequence *sequence) {
    if (!sequence->first_carry || !p->consumer.across_ranks) return sequence->first_carry;
    const Passing *served = p->consumer.serves;
    return served ? stage_of(served, sequence)->first_carry : carry_into_stint(b, sequence, p);
}

enum { MAX_STAGES = 1000 };

static void add_stages(Builder *b, Passing *p, const Sequence *sequence, int depth) {
    if (depth > MAX_STAGES) build_fail(b, "a sequence cannot be made in more than %d steps", MAX_STAGES);
    if (stage_of(p, sequence)) return;
    if (sequence->parameter && (b->depth || b->level))
        build_fail(b, "the sequence %s is read once, so no loop or lambda can read it", sequence->parameter);
    EACH (source, sequence->sources) add_stages(b, p, *source, depth + 1);
    Value *carry = carry_at_start(b, p, sequence);
    PUSH(b->arena, p->stages, (Stage){sequence, carry, carry ? build_variable(b, "the scan", carry) : NULL});
}

static void run_stages(Builder *b, Passing *p, Stretch stretch) {
    Value *chunk = NULL;
    EACH (stage, p->stages) {
        const Sequence *sequence = stage->sequence;
        stretch.inputs = NEW(b->arena, Value *, sequence->sources.count);
        for (int i = 0; i < sequence->sources.count; i++)
            stretch.inputs[i] = stage_of(p, sequence->sources.items[i])->chunk;
        stretch.carry = stage->carry ? &stage->carry->value : NULL;
        Loc loc = build_at(b, sequence->loc);
        chunk = stage->chunk = sequence->make(b, sequence, stretch);
        build_at(b, loc);
    }
    p->consumer.take(b, chunk, stretch, p->consumer.env);
}

static Value *run_turn(Builder *b, Value *, void *env) {
    Passing *p = env;
    Node *start = natural(b, p->start->value->node), *left = BINARY(SUB, p->length->value->node, start);
    Node *count = BINARY(MAX, BINARY(MIN, p->size->value->node, left), INT(1));
    run_stages(b, p, (Stretch){start, count, true});
    p->start->value = new_scalar(b, BINARY(ADD, start, count));
    return NULL;
}

static Value *goes_on(Builder *b, Value *, void *env) {
    const Passing *p = env;
    Node *more = BINARY(LT, p->start->value->node, p->length->value->node);
    const Variable *stopped = p->consumer.stopped;
    return new_scalar(b, stopped ? BINARY(AND, more, UNARY(NOT, stopped->value->node)) : more);
}

static void note_pass(Builder *b, const Passing *p, Binder binder, Node *length, Node *entry) {
    Pass pass = {binder, b->guard, guard_here(b), length, entry, b->graph->loc};
    while (pass.turn && !pass.turn->entry) pass.turn = pass.turn->outer;
    EACH (stage, p->stages)
        if (stage->sequence->parameter) PUSH(b->arena, pass.parameters, stage->sequence);
    *map_slot(b->arena, &b->passes, &binder.id, sizeof binder.id) = COPY(b->arena, Pass, &pass, 1);
}

void run_pass(Builder *b, const Sequence *sequence, Consumer consumer) {
    Passing p = {consumer};
    Node *length = sequence->length;
    add_stages(b, &p, sequence, 0);
    if (!runs_in_chunks(b)) {
        run_stages(b, &p, (Stretch){INT(0), length});
        return;
    }
    LIST(Variable *) changed = {0};
    PUSH(b->arena, changed, p.start = build_variable(b, "start", new_scalar(b, INT(0))));
    PUSH(b->arena, changed, p.size = build_variable(b, "size", new_scalar(b, INT(1))));
    PUSH(b->arena, changed, p.length = build_variable(b, "length", new_scalar(b, length)));
    for (int i = 0; i < consumer.count; i++) PUSH(b->arena, changed, consumer.changed[i]);
    EACH (stage, p.stages)
        if (stage->carry) PUSH(b->arena, changed, stage->carry);
    Block condition = {goes_on, &p}, turn = {run_turn, &p};
    Node *entry = BINARY(AND, guard_here(b), goes_on(b, NULL, &p)->node);
    bool across_ranks = b->across_ranks;
    b->across_ranks = false; /* the ranks' chunks differ, so they cannot meet in a turn */
    Binder binder = chunked_while(b, changed.items, changed.count, condition, turn, consumer.across_ranks);
    b->across_ranks = across_ranks;
    note_pass(b, &p, binder, length, entry);
}
