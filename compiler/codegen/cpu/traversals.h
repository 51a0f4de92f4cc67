/* The CPU's traversals, and what they ask of each other. */
#pragma once

#include "compiler/codegen/cpu/survey.h"

/* ---- rows.c */

void launch_cpu_rows(Planner *p, Task *task);

/* Runs the sinks of a task in a thread's loop, at each point along the axes that are not `fixed`. */
void walk_own_part(Emitter *e, Axes fixed, const Point *p);

/* ---- columns.c */

bool walk_columns(Emitter *e, Survey survey); /* if the task is a fold down columns that gains by it */

/* ---- sinks.c */

void run_cpu_sinks(Emitter *e, const Point *points, int count);
bool has_plain_writes(Scatter scatter); /* it overwrites, or combines by single operations with identities */
bool sinks_suit_lanes(Emitter *e, Survey survey);
bool must_be_serial(const Emitter *e, int rows); /* writes from different rows could meet */

/* ---- bins.c */

typedef struct Copies Copies;

/* Gives each block bins of its own for the task's scatters, if that is worth it; else NULL. */
Copies *plan_copies(Emitter *e, Node *rows);
Node *rows_of_copy(const Copies *copies);
void open_copy(Emitter *e, const Copies *copies, Node *block);
void merge_copies(Emitter *e, const Copies *copies); /* a kernel of its own */

/* ---- fold.c */

Val *fold_on_cpu(Emitter *e, Node *fold, const Point *p, Node *count);
void fold_range(Emitter *e, const Node *reduction, Total total, Range range);

Total total_in_lanes(Emitter *e, Monoid m, bool is_long, int lanes);
Val *fold_lanes(Emitter *e, Monoid m, Val *values); /* to one value */

/* ---- scan.c */

void launch_cpu_scan(Planner *p, Task *task);
