/* The schedule: which nodes are stored, and the tasks that store them.
 *
 * A task is a traversal of some axes with some sinks. Every node that is not stored is computed where it is
 * used. */
#pragma once

#include "compiler/analysis/cost.h"
#include "compiler/analysis/regions.h"

typedef struct Task Task;

typedef struct Buffer {
    Node *node; /* gives its type and shape */
    Region *region;
    Task *maker;               /* NULL for the state of a loop */
    Task *last;                /* the last task of the region to use it, or NULL */
    int last_uses;             /* in how many ways that task does */
    LIST(const Task *) strays; /* those that read it elsewhere than at their own index */
    int slot;                  /* the planner's */
} Buffer;

/* Memory that a task overwrites: `source`'s, or a copy of that, becomes a member of a tuple. */
typedef struct Take {
    Node *source, *tuple;
    int place;
} Take;

typedef enum TaskKind {
    TASK_ELEMENTS, /* stores and scatters, perhaps behind a scan */
    TASK_SORT,
    TASK_FOREIGN,
    TASK_THREAD_LOOP, /* a loop with scratch arrays; each thread runs the region's tasks for itself */
    TASK_HOST_LOOP,
    TASK_END, /* stands for whoever reads a region's results */
} TaskKind;

struct Task {
    TaskKind kind;
    Region *region;
    int id, level; /* higher levels run first */
    Node *node;    /* the sort, the call, the loop or the scan */

    /* The axes to traverse. A stored node's axes match these in order, whatever their numbers. A team of
     * threads owns each index of the first `rows` of them, shares the work of `folds` there, and then walks
     * the rest. */
    Nodes shape;
    int rows, team;
    Nodes folds;
    bool holds_rows;     /* the last axis stays in the team's registers, and folds along it may stand inside
                            others */
    int staged_bytes;    /* of scans among its folds, whose rows stay in shared memory */
    bool folds_segments; /* its one fold has rows whose lengths are data, and it has no further axes */

    Node *panel; /* one of its folds, if they are held; see analysis/panels.h */
    int down;    /* the place of the axis that those run along, or -1 if it has only their results */

    Node *pairs; /* a fold at the task's own index that may be walked in tiles; see pairs.h */

    int work; /* of all the code that it has been given so far */

    bool is_replayed;    /* a host loop's launches go to the device in batches */
    struct March *march; /* see march.h */

    Nodes stores, scatters;
    Node *rider; /* a fold that is a sink of the traversal; its members are among the stores */
    Nodes reads; /* stored nodes and parameters */
    LIST(Take) takes;
    LIST(Buffer *) dying;           /* those that no later task uses */
    LIST(Loc) places;               /* of the source that it holds */
    const char *launches;           /* the code generator's account of it */
    int first_kernel, kernel_count; /* in the plan */
};

typedef struct Use Use;

typedef struct Fate {
    bool on_host; /* has no axes, and lives in a register of the plan */
    bool fetched; /* ... to which it comes from a buffer */
    bool waits;   /* ... or depends on something that a task makes */
    bool needed;  /* must be in memory */
    bool by_team; /* a fold inside another, that the task's team shares */
    bool blank;   /* all zeros, or unset: whoever takes it needs only a new buffer */
    Node *alias;  /* its elements are the first ones of this node's buffer */
    int users;
    int room;               /* for a row of a staged scan */
    int transformed_length; /* of the rows of a Fourier transform that computes them itself, and of its input
                             */
    Buffer *buffer;
    const char *why;  /* it is stored */
    Task *task;       /* that computes a tuple */
    Node **members;   /* of a tuple, by place; NULL for a dead one */
    Buffer **outputs; /* of a tuple in memory, by place; a dead member may have one too */

    LIST(Use) uses;
    Nodes hazards; /* later scatters that overwrite something that it reads */
} Fate;

typedef struct Schedule {
    Compilation *c;
    Regions regions;
    Cost *costs;
    Fate *fates;
    int node_count, task_count;
    bool device_checks; /* some kernel can fail */
    LIST(Buffer *) buffers;
    struct Shift **shifts; /* by id, if tasks may march */
    Map seen, siblings;
} Schedule;

Schedule *schedule(Compilation *c);

static inline Fate *fate_of(const Schedule *s, const Node *node) { return &s->fates[node->id]; }

/* NULL unless the node is stored. */
Buffer *buffer_of(const Schedule *s, const Node *node);

/* Whether the task may overwrite the source of one of its `takes` with no copy. */
bool can_take(const Schedule *s, const Task *task, const Node *node);

/* Whether the task may store over the buffer, element by element: it is the last to read each, if any is. */
bool can_overwrite(const Buffer *buffer, const Task *task);

/* The one fold whose members are all that the task stores, if it runs down columns of one length; or NULL. */
Node *column_fold_of(const Schedule *s, const Task *task);

/* A rider of several axes is a fold along each in turn; this one has the inputs. NULL gives NULL. */
const Node *innermost_rider(const Node *rider);

static inline bool has_ridden_rows(const Task *task) {
    return task->rider && task->rider->is.flags & RIDES_ROWS;
}

static inline Region *body_of(const Schedule *s, const Task *task) {
    return task->kind == TASK_THREAD_LOOP || task->kind == TASK_HOST_LOOP ? s->regions.inside[task->node->id]
                                                                          : NULL;
}

/* The variable that the host tests before each turn of a loop. */
static inline int condition_slot(const Node *loop) { return loop->axes ? loop->is.width - 1 : 0; }
