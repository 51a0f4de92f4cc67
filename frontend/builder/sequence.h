/* Sequences. One is a recipe: a length, and a way to build any chunk of it. Each consumer is a loop over
 * chunks, and when the function is finished, those that can share a pass become one loop. */
#pragma once

#include "frontend/builder/internal.h"

typedef struct Sequence Sequence;
typedef struct Passing Passing;
typedef LIST(const Sequence *) Sequences;

/* Elements start .. start + count - 1. A chunk is their arrays, stacked along a first axis. */
typedef struct Stretch {
    Node *start, *count;
    bool in_turn;   /* it is that of a chunked loop's turn, and not the whole sequence */
    Value **inputs; /* the chunks of the sources */
    Value **carry;  /* what the chunks before left behind, for the maker to replace */
} Stretch;

struct Sequence {
    Value *(*make)(Builder *b, const Sequence *sequence, Stretch stretch);
    Node *length;
    Sequences sources;
    Value *operand; /* an array to slice, or a function */
    unsigned axes;
    const struct Joiner *joiner;
    Value *first_carry;    /* NULL unless it is a scan */
    const char *parameter; /* the name of the `seq` parameter that it is, if any */
    Loc loc;

    Value *whole; /* all of it as one chunk: only its shape and kinds are used */
};

/* ---- sequence.c */

const Sequence *as_sequence(Builder *b, Value *value);
Value *new_sequence(Builder *b, Sequence sequence);
Value *element_like(Builder *b, const Sequence *sequence);

/* `value`, with fromSeq applied to each sequence in it. */
Value *stack_sequences(Builder *b, Value *value);

void for_in_sequence(Builder *b, Variable *const *changed, int count, Value *sequence, Block body);

/* ---- sequence_fold.c */

Value *fold_sequence(Builder *b, Value **in);
Value *scan_sequence(Builder *b, Value **in);

/* What a scan carries into this rank's stint of a pass. It takes a pass of its own. */
Value *carry_into_stint(Builder *b, const Sequence *scan, const Passing *pass);

/* ---- ranks.c */

Node *ask_rank(Builder *b, RankQuestion question);
Value *gathered(Builder *b, Value *value); /* of whose rows each rank has made its stint */
Value *from_first_ranks(Builder *b, Value *value, Node *count); /* what each of them has for it, stacked */

/* ---- pass.c */

typedef struct Consumer {
    void (*take)(Builder *b, Value *chunk, Stretch stretch, void *env);
    void *env;
    Variable *const *changed;
    int count;
    Variable *stopped;     /* NULL, or one of those: a bool that ends the pass */
    bool across_ranks;     /* it takes only this rank's stint */
    const Passing *serves; /* NULL, or a pass that knows already what its scans carry into that */
} Consumer;

/* Inside a lambda or a combiner, the batch is parallel enough, and a sequence is one chunk. */
static inline bool runs_in_chunks(const Builder *b) { return !b->depth && !b->private; }
static inline bool runs_across_ranks(const Builder *b) { return b->across_ranks && runs_in_chunks(b); }

void run_pass(Builder *b, const Sequence *sequence, Consumer consumer);

/* ---- share_passes.c */

/* What is known of a chunked loop. */
typedef struct Pass {
    Binder binder;
    const Guard *turn; /* of the loop around it */
    Node *guard, *length;
    Node *entry; /* its first condition; NULL if `where` has since narrowed that */
    Loc loc;
    Sequences parameters;
    bool is_alone; /* no later pass can share its loop */
} Pass;

void share_passes(Builder *b, Function *function);

/* ---- loop.c */

/* As build_while, for a loop whose first variables are those of ChunkSlot. */
Binder chunked_while(Builder *b, Variable *const *changed, int count, Block condition, Block body,
                     bool across_ranks);
