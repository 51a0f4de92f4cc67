/* What some elements hold that decides whether they get lanes and threads, and how many. */
#pragma once

#include "compiler/codegen/cpu/lanes.h"

typedef struct Survey {
    Cost cost;
    Size work;        /* operations in all */
    bool has_own_row; /* each holds a fold that lanes should run along instead */
    bool has_loop;
    bool shares_work; /* along the last axis, of a fold or a loop that is not stored */
    bool is_flat;     /* all that they read is read at their own index */
    int sharing;      /* neighbours that share a quotient, as random numbers share a counter */
} Survey;

Survey survey_sinks(Emitter *e);
Survey survey_inputs(Emitter *e, const Node *reduction);

/* For a walk of that length; 1 if vector code would not repay its compiling. */
int lanes_for(Emitter *e, Survey survey, Size length);

/* Whether the combiner is only operations, and so serves any number of lanes and assumes nothing. */
bool is_straight(Emitter *e, Combiner combiner);

/* How many of `count` things make a block. Each is `items` elements; NULL if that varies. */
Node *grain_for(Emitter *e, Survey survey, Node *count, Node *items);
Node *uneven_grain(Emitter *e, Node *count); /* for things that are much work, or unequal */

/* Sizes the launch, and gives the things that this call of the kernel has. */
Range share_of(Emitter *e, Node *count, Node *grain);

/* Of part `part`, where `count` things are cut into parts of `size`. */
Range part_of(Emitter *e, Node *part, Node *size, Node *count);

static inline Range up_to(Emitter *e, Node *end) { return (Range){ir_int(e->graph, 0), end}; }

#define EACH_IN(e, i, range)                                                                                 \
    GEN_FOR ((e)->g, i, index_value(e, (range).first), index_value(e, (range).end), gen_int((e)->g, 1))
