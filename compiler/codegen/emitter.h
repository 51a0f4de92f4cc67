/* One kernel in the making.
 *
 * An index is itself a node: arithmetic on the host's values and on locals, which stand for values of the
 * kernel. So the graph's normal form tells when two elements are the same, and when two addresses are
 * neighbours.
 *
 * An element is computed once, in the outermost scope that has all its indices. */
#pragma once

#include "compiler/codegen/codegen.h"
#include "compiler/codegen/gen.h"

/* The values of a binder's variables. */
typedef struct Frame {
    const struct Frame *parent;
    Binder binder;
    const Val *values;
    Scope *scope;
} Frame;

/* An index for each axis. */
typedef struct Point {
    Node *at[MAX_AXES];
    const Frame *frame;
} Point;

typedef struct Local {
    Val value;
    Scope *scope;
    int multiple; /* a power of two that divides it */
} Local;

typedef enum Sharing {
    READ_ONLY,
    WRITTEN, /* each element by one thread */
    SHARED,  /* between threads, through atomics and fences */
} Sharing;

typedef struct Parameter {
    Operand operand;
    Sharing sharing;
    LLVMValueRef placeholder;
} Parameter;

typedef struct Team {
    Node *lane, *size;
} Team;

/* A row that a team keeps in registers: every walk of it takes the same positions, so nothing is loaded or
 * computed twice. A group of lanes past the end stands on some other. */
typedef struct Held {
    Node *length; /* NULL if none is held */
    int lanes, groups;
    Node **positions;
    Val *exists; /* by group */
} Held;

typedef struct Emitter {
    Planner *planner;
    Schedule *s;
    Compilation *c;
    Arena *arena;
    Graph *graph;
    Gen *g;
    Task *task; /* whose elements are being computed: inside a thread's loop, one of the body's */

    int threads;    /* in a block */
    Node *blocks;   /* on the host */
    int resident;   /* blocks that a multiprocessor must have registers for, or 0 */
    int fold_items; /* as in the tuning table */
    Scope *root;
    const Frame *frame;         /* around the whole traversal, in a cooperative loop */
    Val first_block, end_block; /* on the CPU */
    LIST(Parameter) parameters;

    Binder binder; /* of the locals */
    LIST(Local) locals;
    Map known, local_nodes, scopes, operands, storage, limits, lines;

    int crowds;        /* on a GPU, so many neighbouring blocks walk the same elements */
    struct Bins *bins; /* on a GPU, for the task's scatters; or NULL */

    Team team;   /* that owns the current row */
    int abreast; /* on a GPU, so many neighbouring threads have rows of their own, and a team's lie that far
                    apart */
    bool steps_rows;   /* a thread takes elements a constant number of rows apart, as it does down those */
    struct Slab *slab; /* on a GPU; or NULL */
    const struct Manner *manner; /* of a fold of segments */
    Held held;
    struct Total *ridden; /* of the task's rider, in the current row */

    int zeroed_slot;    /* scratch that starts as zeros */
    Node *zeroed_words; /* its size so far, or NULL */

    Var site;   /* 1 + that of the thread's first failure */
    int checks; /* that have been emitted */
    Var turns;  /* since it last looked whether the run is cancelled, in light ones */
    Var details[MAX_DETAILS];

    Node *owner, *owners; /* inside a thread's loop: its place in the batch, and the size of that */
} Emitter;

/* ---- kernel.c */

Emitter *begin_kernel(Planner *p, Task *task, int threads);

/* Adds the launch, of `e->blocks`. The kernel's name has `kind`, and `how` is for the explanation. */
void end_kernel(Emitter *e, const char *kind, const char *how);

Val host_value(Emitter *e, Node *node);
Ptr slot_pointer(Emitter *e, int slot, Type type, Sharing sharing);
Ptr zeroed_words(Emitter *e, Node *count); /* u64s that blocks share; one memset clears all of a kernel's */
Val launch_ordinal(Emitter *e);
Val is_cancelled(Emitter *e);
Ptr status_field(Emitter *e, size_t offset, Type type);

/* ---- failure.c */

void check(Emitter *e, const Node *node, Val ok, const Val *details);
void fail_if_cancelled(Emitter *e, const Node *loop);
void watch_for_cancelling(Emitter *e, const Node *loop); /* in each turn of a thread's loop */
Val is_healthy(Emitter *e); /* neither this thread nor an earlier kernel has failed */
void report_failure(Emitter *e);
void lock(Gen *g, Ptr word);
void unlock(Gen *g, Ptr word);

/* ---- indices.c */

Node *local(Emitter *e, Val value, int multiple);       /* an index for an i64 of the current scope */
Node *position(Emitter *e, Node *node, const Point *p); /* an i64 node's value there, as an index */
Scope *scope_at(Emitter *e, const Node *node, const Point *p);
Val index_value(Emitter *e, Node *index);
bool never_wraps(Emitter *e,
                 Node *node); /* it is a formula of the graph that stays far from the ends of an i64 */
bool is_multiple(Emitter *e, const Node *index, int power);
bool is_narrow(Emitter *e, const Node *index); /* it lies from 0 to below 2^31, wherever it is of use */

Node *index_add(Emitter *e, Node *a, Node *b);
Node *index_plus(Emitter *e, Node *a, int64_t b);
Node *index_mul(Emitter *e, Node *a, Node *b);
Node *index_times(Emitter *e, Node *a, int64_t b);

int64_t constant_part(const Node *index);

Node *count_at(Emitter *e, Node *const *iotas, int count, const Point *p);

/* Sets those axes from a row-major position, which is one of `lanes` neighbours that start at a multiple. */
void unflatten(Emitter *e, Node *const *iotas, int count, Node *flat, int lanes, Point *p);

Node *row_major(Emitter *e, const Node *node, Axes axes, const Point *p);

/* ---- element.c */

Val element(Emitter *e, Node *node, const Point *p);
Val *elements(Emitter *e, Node *const *nodes, int count, const Point *p);

/* For a sink: does not take the node from the host, even if that is where its readers will. */
Val compute(Emitter *e, Node *node, const Point *p);

/* Sets what `element` will give, from the current scope on. A tuple has a value for each member. */
void remember(Emitter *e, const Node *node, const Point *p, const Val *values);
const Val *recall(Emitter *e, const Node *node, const Point *p);

void **element_slot(Emitter *e, Map *map, const Node *node, const Point *p); /* as map_slot */
const Frame *frame_for(const Node *node, const Point *p); /* the innermost that it depends on */
bool is_loaded(const Emitter *e, const Node *node);       /* rather than computed by this task */
Point source_point(Emitter *e, const Node *index, const Point *p);

/* ---- inverses.c */

bool divides_by_host_value(const Emitter *e, const Node *operation);
Val divide_by_inverse(Emitter *e, const Node *node, const Point *p);

/* ---- access.c */

/* An element lies at `start` + `scale` * its row-major position along the axes that are not `fixed`. */
typedef struct Storage {
    Ptr base;
    Axes fixed;
    Node *start, *scale;
} Storage;

typedef struct Place {
    Ptr base;
    Node *offset;
    bool aligned; /* the base is */
    Node *skip;   /* a further offset that the host knows, or NULL */
} Place;

Storage storage_of(Emitter *e, const Buffer *buffer, Sharing sharing);
void bind_storage(Emitter *e, const Buffer *buffer, Storage storage);
void bind_memory(Emitter *e, const Buffer *buffer, Ptr base); /* whole and row-major */
bool is_bound(const Emitter *e, const Buffer *buffer);
Ptr address_in(Emitter *e, Storage storage, const Node *shape, const Point *p);
Ptr address_of(Emitter *e, const Node *node, const Point *p, Sharing sharing); /* of a stored node */
Val load(Emitter *e, Node *node, const Point *p);
Val *load_tuple(Emitter *e, const Ptr *arrays, int width, Val index);
void store_tuple(Emitter *e, const Ptr *arrays, int width, Val index, const Val *values);

typedef struct Access {
    Node *node;
    Point point;
    Val value;
} Access;

typedef LIST(Access) Accesses;

/* Issues now, and as vectors where it can, the loads that these elements are sure to need. */
void prefetch(Emitter *e, Accesses wanted);
Accesses loads_for(Emitter *e, Accesses wanted); /* only lists them */

/* Likewise for elements that are about to be computed, with the arithmetic that they can share. */
void prepare(Emitter *e, Accesses wanted);

void store_all(Emitter *e, Accesses stores);

/* ---- walk.c */

typedef struct Unroll {
    int lanes;  /* neighbours that a thread takes together */
    int groups; /* of lanes, in one turn */
    bool whole; /* a short constant count needs no loop */
} Unroll;

/* Is given some positions in rising order, in groups of `lanes` neighbours. */
typedef void Visit(Emitter *e, Node *const *positions, int count, int lanes, void *env);

/* For elements of that size, where each takes a register. */
static inline int lanes_in_vector(int bytes) { return VECTOR_BYTES / (bytes > 4 ? bytes : 4); }

Team solo(Emitter *e);
Unroll unroll_for(Emitter *e, Cost cost, bool along, int items);

/* Rows whose length spoils their alignment have no vectors, and then neighbouring threads take neighbours. */
Unroll for_rows_of(Emitter *e, Unroll unroll, const Node *length);

/* The team's threads take turns over [first, end). `first` is a multiple of the lanes. */
void walk(Emitter *e, Team team, Node *first, Node *end, Unroll unroll, Visit *visit, void *env);

Node *blocks_for(Emitter *e, Node *count, int64_t each); /* on a GPU, up to the most that a grid holds */

/* Likewise for a GPU's whole launch, which it sizes unless `e->blocks` is set. */
void walk_grid(Emitter *e, Node *count, Unroll unroll, Visit *visit, void *env);

/* On a GPU: gives each of the launch's teams a row, or a bundle of rows that lie abreast, and sizes the
 * launch. The row past the last stands on the last, so that whole blocks meet at shuffles and barriers. */
typedef void RowVisit(Emitter *e, Node *row, Val exists, void *env);
void walk_teams(Emitter *e, Node *rows, RowVisit *visit, void *env);
const char *threads_a_row(const Emitter *e); /* for the explanation */

/* Plain nested loops over those of the iotas that are not `fixed`. */
typedef void PointVisit(Emitter *e, const Point *p, void *env);
void walk_serially(Emitter *e, Nodes iotas, Axes fixed, const Point *p, PointVisit *visit, void *env);

/* ---- fold.c */

/* A combiner, where the values that it captures are taken. */
typedef struct Monoid {
    Combiner combiner;
    const Point *point;
} Monoid;

Val *combine(Emitter *e, Monoid m, const Val *left, const Val *right);
Val *identity_of(Emitter *e, Monoid m);
Val *choose(Emitter *e, int width, Val condition, const Val *a, const Val *b);

/* A running total. Sums of f32 may be carried in f64, so that long ones do not drift. */
typedef struct Total {
    Monoid monoid;
    Var *vars;
} Total;

Type total_type(Combiner combiner, int place, bool is_long);
Total new_total(Emitter *e, Monoid m, bool is_long);
Val *total_so_far(Emitter *e, Total total);
void add_to_total(Emitter *e, Total total, const Val *values);
void set_total(Emitter *e, Total total, const Val *values);

/* Scratch for `count` totals of parts of a fold: a slot for each member. */
const int *new_partial_totals(Planner *p, const Node *fold, Node *count);
Ptr *partial_totals(Emitter *e, const Node *fold, const int *slots, Sharing sharing);

/* The inputs of a fold or a scan at several points: `width` values for each. */
Val *inputs_at(Emitter *e, const Node *reduction, const Point *points, int count);
Val *as_tree(Emitter *e, Monoid m, Val *values, int count);
Unroll unroll_of(Emitter *e, const Node *reduction, int items);

/* Each thread of the team gets the result. All the threads of a block must come here, unless the team is
 * solo. */
Val *fold(Emitter *e, Node *node, const Point *p, Team team);
Val *fold_first(Emitter *e, Node *node, const Point *p, Team team, Node *count); /* of its elements */

/* The same fold at several points, in one loop where they have one extent. Leaves the results to `recall`. */
void fold_together(Emitter *e, Accesses folds);

/* That loop, with `walker` to visit the positions of each stretch of `length`; if that is 0, of all at once.
 */
typedef void Walker(Emitter *e, Node *first, Node *end, Visit *visit, void *env, void *own);
void fold_in_stretches(Emitter *e, Accesses rows, int length, Walker *walker, void *own);

/* ---- sinks.c */

Point point_for(const Emitter *e, Node *const *iotas, int count,
                const Point *p); /* from the task's axes to these */
Point point_of(const Emitter *e, const Node *node, const Point *p);
Nodes inputs_of_sinks(const Emitter *e);
Cost cost_of_sinks(const Emitter *e);
int axis_read_along(const Emitter *e); /* the place of the one that loads run along, if not the last; or -1 */
Accesses needs_of_sinks(Emitter *e, const Point *points, int count);
void prefetch_sinks(Emitter *e, const Point *points, int count);
void run_sinks(Emitter *e, const Point *points, int count);
void run_held_sinks(Emitter *e, const Point *points); /* one for each position of `e->held` */
void combine_into(Emitter *e, Monoid m, const Ptr *cells, const Val *values); /* that no other thread has */
Accesses stores_at(Emitter *e, const Point *points, int count);               /* with no values yet */
void compute_and_store(Emitter *e, Accesses stores);

/* A task's stores that have fewer axes than it does. One thread of each row makes them. */
bool stores_row_values(const Task *task);
void store_row_values(Emitter *e, const Point *rows, int count);

/* What a scatter does at one point of its domain. */
typedef struct Write {
    Node *node;
    Point from, cell;
    Val happens;
    const Val *values;
} Write;

Write plan_write(Emitter *e, Node *node, const Point *at); /* a point of the task */
Ptr *cells_of(Emitter *e, const Write *w, Sharing sharing);
void write_alone(Emitter *e, const Write *w, const Ptr *cells,
                 const Val *values); /* no other thread has them */

/* ---- Traversals: rows.c, scan.c, loop.c, sort.c */

const char *walk_rows(Emitter *e);                       /* gives how, for the explanation */
void share_fold(Emitter *e, Node *node, const Point *p); /* one of the task's, among `e->team` */
void run_in_every_block(Emitter *e);                     /* a task with no axes */
void launch_ridden_map(Planner *p, Task *task);
void launch_rows(Planner *p, Task *task);

/* The task's axes, but for the one that its scan runs along. */
Nodes scan_rows(const Emitter *e, Node **along);
Monoid scan_monoid(Emitter *e, const Point *row);
Val *scan_inputs(Emitter *e, const Point *points, int count);
void set_prefix(Emitter *e, const Point *p, const Val *prefix); /* for the sinks to find */
void scan_points(Emitter *e, const Point *points, int count, Total total, bool sinks);
void scan_part(Emitter *e, const Point *row, Node *first, Node *end, Total total, Unroll unroll);
void scan_row(Emitter *e, const Point *p, void *);
void launch_scan(Planner *p, Task *task);

/* rider.c; these do nothing if the task has no rider. */
bool is_ridden_total(const Task *task, const Node *node);
void begin_riding(Emitter *e, const Point *row);
void ride(Emitter *e, const Point *points, int count);
void end_riding(Emitter *e, int team);
const int *end_riding_tile(Emitter *e,
                           Val tile); /* gives the slots of the tiles' totals, for the next call */
void fold_ridden_tiles(Emitter *e, const int *slots, Node *tiles); /* a kernel of its own */

Val *read_state(Emitter *e, const Var *vars, int width); /* of those that exist */
Val *run_loop(Emitter *e, Node *node, const Point *p);
void launch_loop(Planner *p, Task *task);

void launch_sort(Planner *p, Task *task);
