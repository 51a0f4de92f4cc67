/* The CPU's vector code. The element code is written twice: once for an index that is `first + lane`, and
 * once for a single position. The first copy has no masks. It *assumes* whatever makes it simple: that checks
 * pass, that no lane is at a boundary, that the lanes lie in one row. Where that is false it abandons its
 * turn, and the second copy takes one position. So nothing may be written before the last assumption, unless
 * writing it again does no harm. */
#pragma once

#include "compiler/codegen/cpu/vectors.h"
#include "compiler/codegen/emitter.h"

static inline bool in_lanes(const Emitter *e) { return gen_lanes(e->g) > 1; }

typedef struct Range {
    Node *first, *end;
} Range;

typedef void LaneVisit(Emitter *e, Node *at, void *env);

/* With one lane it is a plain loop. If it `overlaps`, a last turn may take some positions again. */
void walk_lanes(Emitter *e, Range range, int lanes, bool overlaps, LaneVisit *visit, void *env);

/* ---- For the element code. Outside lanes each of these does the plain thing. */

Val in_each_lane(Emitter *e, Val value);                              /* as the first value of a variable */
Node *in_all_lanes(Emitter *e, Node *index);                          /* assumes that it is the same in all */
Val is_within(Emitter *e, Node *index, Node *extent, const Point *p); /* assumes the same answer for all */
Node *renewed(Emitter *e, Node *index);      /* an equal index that belongs to the current scope */
Node *straightened(Emitter *e, Node *index); /* `first + step * lane`, if it may be assumed to be */
Ptr lanes_address(Emitter *e, Ptr base, Node *offset);

/* ---- In lanes only */

/* As source_point, away from the ends of a stencil's rows. Takes off the axes that are then in range. */
Point lanes_source_point(Emitter *e, const Node *index, const Point *p, Axes *partial);

/* A read that may be out of range along one axis, at scattered positions. Its lanes need not agree. */
bool is_gather(Emitter *e, const Node *source, Axes partial, const Point *q);
Val gather(Emitter *e, Node *source, int axis, Point q);

/* A quotient that neighbouring lanes share, as random numbers share a counter, has a lane for each such
 * group. For any other node these give 1, and a value with no `ref`. */
int lanes_sharing(const Node *node);
Val shared_quotient(Emitter *e, const Node *node, const Point *p);
