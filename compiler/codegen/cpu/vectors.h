/* Values that differ from lane to lane, as LLVM vectors. The operations of gen.h take them, alone or beside
 * single values. An operand with fewer lanes than another has each of its own repeated. */
#pragma once

#include "compiler/codegen/gen.h"

/* What the scopes inside a walk across lanes know of it. */
typedef struct Lanes {
    int count;         /* 1 in the copy that takes the positions which the lanes could not */
    Scope *loop;       /* each turn of which takes `count` positions */
    struct Node *lane; /* an index: 0, 1, 2 and so on */
    int margin;        /* how many positions at the end of a row the lanes are known not to take */
} Lanes;

static inline int gen_lanes(const Gen *g) { return g->scope->lanes ? g->scope->lanes->count : 1; }
int gen_register_bytes(Gen *g);

int lanes_of(Val value);
Val gen_spread(Gen *g, Val value, int lanes); /* leaves alone one that has as many or more */
Val gen_lane(Gen *g, Val value, Val lane);
Val gen_lane_numbers(Gen *g, int lanes);

/* Lane i of the result is lane `first + i * step` of `a` followed by `b`. */
Val gen_pick(Gen *g, Val a, Val b, int lanes, int first, int step);

Val gen_any(Gen *g, Val flags);
Val gen_all(Gen *g, Val flags);

/* Abandons the turn unless the condition holds in every lane. */
void gen_assume(Gen *g, Val condition);

/* Hints for the CPU's branches. */
Val gen_unexpected(Gen *g, Val condition);
void gen_mark_unpredictable(Gen *g, LLVMValueRef select);

Var lanes_var(Gen *g, Type type, int lanes);
Ptr gen_lane_pointer(Gen *g, Ptr at, Val lane);
bool is_contiguous(Ptr at);
void gen_copy(Gen *g, Ptr to, Ptr from, Val count); /* zeros, if `from` has no `ref` */

/* ---- For gen.h's own functions, when they meet lanes */

Val lanes_op(Gen *g, Op op, Type result, const Val *in, int lanes);
Val lanes_get(Gen *g, Ptr at);
void lanes_set(Gen *g, Ptr at, Val value);

/* maths.c */
bool has_vector_maths(Gen *g, Op op, Type type);
Val vector_maths(Gen *g, Op op, const Val *in);
