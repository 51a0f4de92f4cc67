/* What the parts of the scheduler share. */
#pragma once

#include "compiler/schedule/march.h"

/* A loop of a kernel, with how often its body runs in all. */
typedef struct Nest {
    int depth;
    Size visits;
} Nest;

/* An index, hashed so that equal sums of multiples hash alike. */
typedef struct Index {
    uint64_t hash;
    const Nest *nest; /* the innermost fold that it varies with, or NULL */
    bool diverges;    /* it may differ along the task's last axis, or stand in a branch */
    bool in_branch;
} Index;

/* One place where a task computes or reads a node: one copy of its code, if it is not stored. */
struct Use {
    Task *task;
    const Index *at;   /* by axis; NULL if the task wants the node whole, and made beforehand */
    const Nest *outer; /* the traversal itself */
    bool takes;        /* it wants to overwrite the node, not to read it */
};

/* Guesses. Ragged rows are mostly disjoint segments, which read nothing twice. */
enum { TURNS_OF_A_LOOP = 64, RAGGED_TURNS = 4 };

/* The time to compile a kernel grows faster than its length, and a long one gains little by growing. */
enum { LONG_KERNEL = 1024 };
static inline bool is_full(const Task *task) {
    return task->work > LONG_KERNEL && !task->region->thread && !is_marching(task);
}

/* host.c */
void find_host_values(Schedule *s);

/* memory.c */
bool can_store(const Schedule *s, const Node *node);
bool is_inline_tuple(const Schedule *s, const Node *tuple); /* a fold, or a loop on scalars */
bool is_in_memory(const Schedule *s, const Node *node);     /* by its nature */
bool lies_in_source(const Node *view);                      /* as its first elements, in order */
void find_needs(Schedule *s);
void find_hazards(Schedule *s);
void find_lifetimes(Schedule *s);

/* staged_scans.c */
bool stage_scan(Schedule *s, Node *scan); /* false if it cannot be, or need not */

/* transforms.c */
int length_to_transform(Schedule *s, Foreign call);

/* uses.c */
void add_use(Schedule *s, Node *node, Use use);
void add_whole_use(Schedule *s, Node *node, Use use);
static inline void use_whole(Schedule *s, Node *node, Task *task) { add_whole_use(s, node, (Use){task}); }
void use_extents(Schedule *s, const Node *node, Task *task);
Use use_by_task(Schedule *s, Task *task, Nodes iotas); /* these axes are the task's, in order */
void pass_down(Schedule *s, Node *node, Use use);
Size visits_of(const Node *node, Use use);
bool is_shared_by_row(const Node *node, Use use); /* it stands in a fold, the same along the last axis */
Use computed_once(Schedule *s, const Node *node, Use use);
bool follows_task(const Node *node, Use use); /* its axes are the first of the task's, at the same index */
bool follows_task_but(const Node *node, Use use, int skipped); /* likewise, past the axis at that place */
bool is_at_tasks_index(const Node *node, Use use); /* likewise for all of them, whatever the extents */
bool is_folded_in_row(const Node *node, Use use);  /* one of the task's folds walks the row that it owns */

/* schedule.c */
void give_rider(Schedule *s, Task *task, Node *fold, const char *why); /* and stores its members there */

/* riders.c */
bool place_rider(Schedule *s, Node *fold);                              /* false unless it is one */
Task *ridden_rows_for(Schedule *s, Node *node, Nodes shape, int level); /* that could store it too */

/* march.c */
void begin_ridden_march(Schedule *s, Task *task, const Node *innermost); /* of the rider's folds */
bool pass_to_stages(Schedule *s, Node *node, Use *use); /* true if that is all there is to pass down */
bool is_too_much_for(const Schedule *s, const Task *task, const Node *node);
bool overfills_march(const Schedule *s, const Node *node);
bool ends_chain_elsewhere(Schedule *s, const Node *node); /* of stencils, and is read at another index */

/* panels.c */
bool claim_panel(Schedule *s, Node *node, Use *use); /* as claim_rows */
void give_panel(Task *task, Node *fold, int down);

/* owners.c */
/* A fold that the node is an element-wise function of, with one of the flags unless they are 0; or NULL. */
Node *fold_under(Node *node, int flags);
bool claim_rows(Schedule *s, Node *node, Use *use);          /* lets a team own each of the node's elements */
bool is_held_in_row(Schedule *s, const Node *node, Use use); /* so all such uses in a task are one copy */
Use *claim_row_value(Schedule *s, Node *node);        /* the use whose task will store it too, or NULL */
Task *folder_of_rows(Schedule *s, const Node *node);  /* that can store the elements that it folds, or NULL */
bool can_widen(const Task *task, const Node *length); /* from its rows alone to rows of that length */
void widen_task(Schedule *s, Task *task, Node *length);

/* pairs.c */
bool claim_pairs(Schedule *s, Node *node); /* for the one task that reads it, at its own index */
bool wants_own_tiles(Schedule *s, Node *node);

/* worth.c. Gives the reason, or NULL to inline the node; a team of its user may then have been given it. */
const char *why_store(Schedule *s, Node *node);

/* tasks.c */
Task *new_task(Schedule *s, TaskKind kind, Region *region, int level, Nodes shape);
Task *task_within(Task *task, const Region *region); /* itself, or the loop in the region that holds it */
int level_of_hazards(const Schedule *s, const Node *node); /* the first scatter that it must precede */
int level_before_uses(const Schedule *s, const Node *node);
bool can_run_sooner(const Task *task);
bool has_room_for(Schedule *s, const Task *task, const Node *node); /* as one more sink */
Task *find_home(Schedule *s, Node *node, Nodes shape);
bool runs_before(const Task *a, const Task *b); /* in one region */
void order_tasks(Schedule *s, Region *region);

/* teams.c */
int team_for_fold(Schedule *s, const Node *tuple);
bool can_own_rows(Schedule *s, const Task *task, const Node *node);
bool can_hold_rows(Schedule *s, const Task *task);
void choose_team(Schedule *s, Task *task);
