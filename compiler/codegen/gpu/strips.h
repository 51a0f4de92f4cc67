/* How rows are laid over the threads of a GPU: which lie abreast, and which positions a thread takes. */
#pragma once

#include "compiler/codegen/gpu/lookback.h"

/* Neighbouring rows that lie abreast make a bundle. */
Node *count_bundles(Emitter *e, Nodes iotas);

/* Sets the thread's row in `p`, and tells if it exists. One past the end stands on the last. */
Val enter_bundle(Emitter *e, Nodes iotas, Node *bundle, Point *p);

void form_teams(Emitter *e, int size); /* sets `e->team` */

/* Adds `groups` to those that are held: neighbouring vectors for the team's threads, from `start` on and
 * before `end`, which is a multiple of the lanes, or NULL if they all are. Loads then need no branch. A strip
 * that `slides` moves back as far as it must, which needs room, and its constant offsets save many registers.
 * In any other, a vector past the end stands on the row's first. */
void add_strip(Emitter *e, Held *held, int groups, Node *start, Node *end, bool slides);
Held new_held(Emitter *e, Node *length, int lanes, int most_groups);

/* The points of all that is held of the row, along that axis. */
Point *held_points(Emitter *e, Held held, const Point *row, const Node *along);

void fetch_into_cache(Emitter *e, Accesses wanted); /* what these are sure to load */

/* Blocks that wait for one another move in waves, and memory would stand idle between those. So before it
 * waits, a block has the cache fetch what a block of the next wave will load: the one that `find` describes,
 * given its number. Each block loads up to `length` positions of `reduction`'s rows. */
typedef struct Stretch {
    Point row; /* in the reduction's own axes */
    Node *start;
} Stretch;

typedef Stretch FindStretch(Emitter *e, Node *number, const void *env);
void fetch_next_wave(Emitter *e, const Node *reduction, Node *number, int length, FindStretch *find,
                     const void *env);

/* Sets `e->held` to the tile's share of the row, if that is sure to fit; with no relay, to all of it. */
void hold_row(Emitter *e, Node *length, Cost cost, const Relay *relay);
