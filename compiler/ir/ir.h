/* The graph: a DAG of whole arrays, in which equal nodes are one node.
 *
 * A node is an element as a function of numbered axes. It varies along the axes in `axes` and is constant
 * along all others, so broadcasting needs no node, and neither does a lambda: the builder gives the axes of
 * the enclosing `map`s and `generate`s (the batch axes) the lowest numbers, and an array's own axes the next.
 *
 * Each axis in use is named by an iota node, which holds its extent. Operands that share an axis must share
 * its iota; ir_index moves a value from one set of iotas to another. An extent is an i64 node that is never
 * negative. One that varies along a lower axis is ragged, and a node with a ragged axis is never stored.
 *
 * Every node is total: any element may be computed at any time, wanted or not. Failure is a check node, whose
 * condition has its guards built in. So equal nodes can merge and invariants can leave loops with no more
 * ado. */
#pragma once

#include "runtime/base/map.h"
#include "runtime/plan.h"

enum { MAX_AXES = 32, MAX_LEVELS = 64, MAX_NODES = 1 << 20 };
#define LEVEL(k) ((uint64_t)1 << (k))

typedef uint32_t Axes;
#define AXIS(k) ((Axes)1 << (k))
#define EACH_AXIS(k, set)                                                                                    \
    for (int k = 0; k < MAX_AXES && (set) >> k; k++)                                                         \
        if ((set) >> k & 1)

typedef enum NodeKind {
    NODE_CONST,
    NODE_PROPERTY, /* of an argument, known on the host */
    NODE_PARAM,    /* the elements of an argument */
    NODE_TABLE,    /* a vector of constants */
    NODE_IOTA,
    NODE_VAR, /* an argument of a combiner, or the state of a loop */
    NODE_OP,
    NODE_CHECK,
    NODE_INDEX,
    NODE_STORE,
    NODE_FOLD, /* this and the next five are tuples, read only through members */
    NODE_SCAN,
    NODE_SCATTER,
    NODE_SORT,
    NODE_FOREIGN,
    NODE_LOOP,
    NODE_MEMBER,
} NodeKind;

typedef struct Node Node;
typedef LIST(Node *) Nodes;

/* Owns variables. Its level counts the loops and combiners that enclose it. */
typedef struct Binder {
    int id, level;
} Binder;

enum NodeFlags {
    COMMUTES = 1,            /* a combiner's operands may swap */
    EXCLUSIVE = 2,           /* a scan leaves each element out of its own prefix */
    UNIQUE = 4,              /* no two writes of a scatter meet, or only equal overwrites do */
    COMBINES = 8,            /* a scatter has a combiner */
    UNSET = 16,              /* a store whose elements are all overwritten before any is read */
    IN_THREAD = 32,          /* a loop that each element of the batch runs by itself */
    DESCENDING = 64,         /* a sort puts the greatest first */
    CHUNKED = 128,           /* a loop over the chunks of a sequence */
    CHUNK_ROWS = 256,        /* a param that is only a chunk's rows */
    RIDES_SCAN = 512,        /* a fold that takes the prefixes of a scan as they are made */
    ACROSS_RANKS = 1024,     /* a chunked loop of which each rank runs only its own stint */
    RIDES_MARCH = 2048,      /* one of the folds, one for each axis, that take all that a march makes */
    HELD_ALONG = 4096,       /* a fold that a panel holds, whose rows run along memory */
    HELD_ACROSS = 8192,      /* ... or across it */
    RIDES_ROWS = 16384,      /* a fold down columns that takes each row while that is folded */
    SEVERAL_STEPS = 1 << 15, /* a loop whose turn is several of the program's */
    BATCHED = 1 << 16,       /* a loop whose batch is the axes of its state */
    RIDES_MAP = 1 << 17,     /* as RIDES_MARCH, for an array that is stored anyway */
};

/* All that tells two nodes apart, beside their operands. It has no padding, so it is hashed as bytes. */
typedef struct Attributes {
    NodeKind kind;
    Type type;
    Op op;
    int number;   /* an argument's, an iota's axis, a variable's slot or a member's place */
    int axis;     /* of a property */
    int width;    /* of a tuple */
    int flags;    /* NodeFlags; for a property, which one */
    Axes partial; /* of an index */
    Binder binder;
    union {
        Scalar value;
        const void *data; /* a table's elements or a check's message, interned */
    };
} Attributes;

struct Node {
    Attributes is;
    int id; /* operands have lower ids, and the order of ids is the order of the program's text */
    int count;
    Node **in;

    Axes axes;
    Node **iotas;  /* by axis number, for those in `axes` */
    uint64_t free; /* the levels of the binders whose variables it depends on */
    bool ragged;
    int64_t low, high; /* bounds on an integer's value; for a u64, the whole range of an i64 */
    int formula;   /* its size as a tree, if it is a little arithmetic on iotas and axis-free nodes; or 0 */
    bool may_fail; /* a check or a loop lies under it */
    int touched;   /* the graph's `clock` when a constructor last returned it */
    Loc loc;       /* where it was first made */
};

typedef struct Graph {
    Arena arena;
    Nodes nodes; /* by id */
    Map unique, interned;
    int binders, clock;
    Loc loc; /* given to new nodes */
} Graph;

/* Constructors fold constants and simplify, so they may give a node of another kind. They throw on `error`
 * past a limit or with no memory; operands that break the rules here are the caller's bug, and throw too. */
void graph_init(Graph *g, Error *error);
void graph_free(Graph *g);

/* A graph with its roots. Each result is a store over axes 0 .. rank - 1, or has no axes. */
typedef struct Function {
    Graph *graph;
    const char *name;
    int param_count;
    Nodes preconditions; /* checks on the arguments, run before all else; params may assume them */
    Nodes effects;       /* nodes with no axes that are computed though no result needs them: assertions */
    Nodes results;
} Function;

/* ---- Leaves */

Node *ir_const(Graph *g, Type type, Scalar value);
Node *ir_int(Graph *g, int64_t value); /* an i64 */
Node *ir_bool(Graph *g, bool value);
Node *ir_iota(Graph *g, int axis, Node *extent);
Node *ir_property(Graph *g, int param, Property property, int axis, Type type);
Node *ir_param(Graph *g, int param, Type type, Node *const *iotas, int rank); /* on axes 0 .. rank - 1 */
Node *ir_table(Graph *g, Type type, const void *elements, int64_t count);     /* on axis 0 */

/* Loops each take a new binder. Combiners at one level share theirs, so that equal folds are one node. */
Binder ir_loop_binder(Graph *g, int level);
Binder ir_combiner_binder(Graph *g, int level);
Node *ir_var(Graph *g, Binder binder, int slot, Type type, Node *const *iotas, int count);

/* ---- Elements */

Node *ir_op(Graph *g, Op op, Type result, Node *const *in);
Node *ir_unary(Graph *g, Op op, Node *a);
Node *ir_binary(Graph *g, Op op, Node *a, Node *b);
Node *ir_select(Graph *g, Node *condition, Node *a, Node *b);
Node *ir_convert(Graph *g, Type type, Node *a);

Node *ir_in_range(Graph *g, Node *position, Node *extent); /* 0 <= position < extent */
Node *ir_count(Graph *g, Node *const *iotas, int count);   /* the product of their extents */
Node *ir_size(Graph *g, const Node *node);                 /* how many elements it has */
Node *ir_ceiling(Graph *g, Node *count, Node *size); /* how many parts of `size` it takes to hold `count` */

/* `value`, but computing an element fails unless `ok` holds there. Put guards in `ok`: !guard || condition.
 * Details are i64 nodes, for the "{}"s of the message. Operands: value, ok, details. */
Node *ir_check(Graph *g, Node *value, Node *ok, const char *message, Node *const *details, int count);

/* `source` at the i64 positions at[0 .. count): every view, gather and change of axis numbers. A NULL or
 * missing position leaves that axis as it is; one for an axis that the source lacks counts only if it may
 * fail. Along the axes in `partial` a position may be out of range, and the element is then 0 and the source
 * is not computed. All other positions must be in range whatever the data and the guards. Operands: source, a
 * position for each of its axes in order, then those kept only because they may fail. */
Node *ir_index(Graph *g, Node *source, Node *const *at, int count, Axes partial);

/* `value` in memory, row-major over the iotas' axes and its own. Operands: value, iotas. */
Node *ir_store(Graph *g, Node *value, Node *const *iotas, int count);
Node *ir_unset(Graph *g, Type type, Node *const *iotas, int count); /* a store that nothing fills */

/* ---- Tuples */

/* An associative function of two tuples of `width` elements. Its variables have no axes: slots 0 .. width - 1
 * are the left tuple, and the next `width` the right. It may read any value that varies along batch axes
 * alone. */
typedef struct Combiner {
    Binder binder;
    int width;
    Node *const *results;
    Node *const *identity; /* constants; a scatter's combiner has none */
    bool commutes;
} Combiner;

/* Combines `inputs` in order along the iota's axis, which the result lacks; gives the identity for extent 0.
 */
Node *ir_fold(Graph *g, Combiner combiner, Node *const *inputs, Node *iota);

/* Every prefix of that fold. The axis stays, and cannot be ragged. */
Node *ir_scan(Graph *g, Combiner combiner, Node *const *inputs, Node *iota, bool exclusive);

/* For each point of the domain in row-major order, where `mask` holds, writes `values` into `dests` at `at`.
 * Positions out of range are skipped, so check them. The dests' axes and the domain's are separate spaces,
 * apart from batch axes: the dests and the domain have the same ones, and those positions are the batch
 * iotas. */
typedef struct Scatter {
    int width, rank, domain_rank;
    Node *const *dests;  /* taken over all of `shape` */
    Node *const *shape;  /* the dests' iotas, by rising axis, `rank` of them */
    Node *const *at;     /* a position for each of those */
    Node *const *domain; /* iotas, by rising axis; the last ones may be ragged */
    Node *const *values;
    Node *mask;
    Combiner combiner; /* commutative; or of width 0, to overwrite so that the last write wins */
    bool unique;
} Scatter;

Node *ir_scatter(Graph *g, Scatter scatter);

/* Sorts real keys stably along the iota's axis, which is the highest and is not ragged. -0.0 equals 0.0, and
 * NaNs are equal and last in either direction. Member 0 is the sorted keys, and member 1 the i64 position
 * that each came from. */
Node *ir_sort(Graph *g, Node *keys, Node *iota, bool descending);

/* A call to code from outside, once for all points of the batch; runtime/foreign/routine.h says what each
 * routine takes. Outputs are stores, which give the members their shapes and first values; inputs are stores
 * too, or parameters. Apart from the batch's, the axes of each are a space of their own. Numbers have no
 * axes. */
typedef struct Foreign {
    Routine routine;
    const char *name; /* of a registered function */
    Nodes outputs, inputs, numbers, batch;
} Foreign;

Node *ir_foreign(Graph *g, Foreign call);

/* While any element of variable 0, a bool, holds, all variables take their `nexts` at once. A member is a
 * variable's last value. An init or a next may lack some of its variable's axes.
 *
 * The axes of variable 0 are the loop's batch. Other variables have those and then their own, or no axes at
 * all (a counter, whose member is not read). Where variable 0 is false a turn must change nothing else and
 * must not fail, so that each element of the batch can stop by itself.
 *
 * With no batch, an extent may change from turn to turn: it is then an i64 variable of the loop, and the init
 * and the next of an array that has it are stores over the init and the next of that extent. */
typedef struct Loop {
    int width;
    Node *const *vars, *const *inits, *const *nexts;
    bool in_thread; /* the back end's choice */
    bool chunked, across_ranks;
} Loop;

Node *ir_loop(Graph *g, Loop loop);

/* A copy with one more variable, the last, for the caller to change at will. */
typedef struct WiderLoop {
    int width;
    Node **vars, **inits, **nexts;
} WiderLoop;
WiderLoop ir_widen_loop(Graph *g, Loop loop);

/* A chunked loop has no batch, and these variables after its condition. Each turn takes min(size, length -
 * start) elements of a sequence. The size's init counts for nothing: whoever runs the loop chooses any from 1
 * up. Across ranks, it also moves the start and the length to the ends of its stint. */
typedef enum ChunkSlot { CHUNK_START = 1, CHUNK_SIZE, CHUNK_LENGTH, CHUNK_SLOTS } ChunkSlot;

/* The rows of a param that a turn needs, where a row is the slice got by fixing some axes: from `first` on,
 * as many as the extent of iota 0. `first` is a multiple of the turn's start. Operands: iotas, first. */
Node *ir_window(Graph *g, const Node *param, Axes fixed, Node *const *iotas, Node *first);
static inline Axes ir_window_axes(const Node *window) { return (Axes)window->is.axis; }
static inline Node *ir_window_first(const Node *window) { return window->in[window->count - 1]; }
Binder ir_window_binder(const Node *window);

static inline bool ir_is_chunked(const Node *node) {
    return node->is.kind == NODE_LOOP && node->is.flags & CHUNKED;
}
static inline bool ir_is_window(const Node *node) {
    return node->is.kind == NODE_PARAM && node->is.flags & CHUNK_ROWS;
}

Node *ir_member(Graph *g, Node *tuple, int place);

/* ---- Reading nodes */

typedef struct Reduction { /* a fold or a scan */
    Combiner combiner;
    Node *const *inputs;
    Node *iota;
} Reduction;

Reduction ir_as_reduction(const Node *node);
Scatter ir_as_scatter(const Node *node);
Foreign ir_as_foreign(const Node *node);
Loop ir_as_loop(const Node *node);

/* How many leading axes the dests share with the domain: each element along them is written apart. */
int ir_scatter_batch(Scatter scatter);

static inline Node *ir_extent(const Node *iota) { return iota->in[0]; }
static inline Node *ir_length(const Node *reduction) { return ir_extent(ir_as_reduction(reduction).iota); }
static inline bool ir_is_const(const Node *node) { return node->is.kind == NODE_CONST; }
static inline bool ir_is_int(const Node *node, int64_t value) { /* or bool */
    return ir_is_const(node) && type_in(node->is.type, BOOLS | INTEGERS) && node->is.value.i == value;
}
static inline bool ir_is_zero_bits(const Node *node) {
    return ir_is_const(node) && !node->is.value.words[0] && !node->is.value.words[1];
}
static inline bool ir_is_op(const Node *node, Op op) { return node->is.kind == NODE_OP && node->is.op == op; }

/* The highest axis in a set, or level in a mask; -1 for none. */
static inline int top_bit(uint64_t set) { return set ? 63 - __builtin_clzll(set) : -1; }
static inline int rank_of(Axes axes) { return __builtin_popcount(axes); }

/* For a combiner's member that is just one operation on its two operands, that node; else NULL. */
Node *ir_plain_member(Combiner combiner, int place);

Scalar ir_identity(Op op, Type type); /* of a sum, a product, an extreme or an operation on bits */
bool ir_plain_identity(Combiner combiner, int place, Scalar *identity); /* false for any other member */

/* The position of an index node along each axis of its source. */
void ir_positions(const Node *index, Node *at[MAX_AXES]);

/* Whether an i64 node is surely not negative, and whether a <= b surely holds. Both see through the
 * arithmetic of iotas and extents, and say false when in doubt. Comparisons that they settle are folded. */
bool ir_nonnegative(Node *a);
bool ir_at_most(Node *a, Node *b);

/* A node like `node`, which may be of another graph, on new operands. */
Node *ir_rebuild(Graph *g, const Node *node, Node *const *in);

/* Likewise where `node` may stay in use: no two loops may share variables, so a loop gets new ones. */
Node *ir_rebuild_beside(Graph *g, const Node *node, Node *const *in);

/* The id of the binder of the loop that this is a copy of, or else of its own. */
static inline int ir_loop_origin(const Node *loop) {
    return loop->is.number ? loop->is.number : loop->is.binder.id;
}

/* Replaces the variables of the binder at `level`, by slot, in each of `roots`. */
void ir_substitute(Graph *g, Node **roots, int count, int level, Node *const *values);

/* The iotas of a node's axes, by rising axis. */
Nodes ir_shape(Graph *g, const Node *node);

/* The nodes that the function's roots reach, by rising id. */
Nodes ir_reachable(Arena *arena, const Function *function);

const char *ir_print(Arena *arena, const Function *function);
