/* Writes a schedule down as a plan's steps. */
#pragma once

#include "compiler/schedule/schedule.h"

typedef struct Planner {
    Compilation *c;
    Schedule *s;
    Plan *plan;
    LIST(struct Draft *) drafts; /* of the plan's units */

    Steps *steps;              /* where new steps go */
    Steps *bodies[MAX_LEVELS]; /* of the host loops that are open, by level */
    uint64_t on_device;        /* the level of a loop that a kernel has taken over from the host, as a mask */
    Map registers, sites;
    LIST(int) scratch; /* slots that live until the task ends */
} Planner;

void plan_schedule(Planner *p);
void plan_foreign(Planner *p, Task *task); /* whose buffers are made */

/* ---- For people (explain.c, diagram.c) */

const char *explain(Planner *p);
const char *explain_task(Planner *p, Task *task); /* a title, then indented lines */
const char *explain_array(Planner *p, const Node *node);
const char *draw_diagram(Planner *p);

/* ---- Bytes moved (traffic.c) */

typedef struct Traffic {
    Size read, written;
    bool guessed; /* some extent depends on data */
} Traffic;

Traffic traffic_of(Planner *p, const Task *task);
void measure_kernels(Planner *p); /* those that are a whole task, of known size */

/* ---- For a chunked loop (chunks.c) */

int begin_pass(Planner *p, const Task *task); /* once its variables have their inits; gives `first` */
void begin_chunk(Planner *p, const Task *task);
void end_chunk(Planner *p, const Task *task, int first); /* once they have their next values */
void end_pass(Planner *p, const Task *task);

/* ---- For the code generator (steps.c) */

void add_step(Planner *p, Step step);
void share_slot(Planner *p, int to, int from);

/* Whether the host can work a node out. That includes index arithmetic made after scheduling. */
bool is_on_host(const Planner *p, const Node *node);

/* The register of such a node, computed in the outermost place that can. */
int register_of(Planner *p, const Node *node);
int new_register(Planner *p);
void bind_register(Planner *p, const Node *node, int index);

int site_of(Planner *p, const Node *node);

int new_slot(Planner *p);
void allocate(Planner *p, int slot, const Node *like); /* with that node's type and shape */
int new_scratch(Planner *p, Type type, Node *count, bool zeroed);
void add_scratch(Planner *p, int slot, Type type, Node *count, bool zeroed); /* likewise, in a new slot */

/* Index arithmetic that only a kernel can do depends on variables of this level. */
enum { KERNEL_LEVEL = MAX_LEVELS - 1 };
