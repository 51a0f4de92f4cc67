/* A plan: a compiled program as plain data, which the executor runs.
 *
 * It has registers, each a Scalar on the host, and slots, each of which may hold a reference to a buffer on
 * the device. Slot k starts with argument k, unless that has rank 0. Buffers are counted references, so a
 * step that writes in place first makes sure that nobody else, the caller least of all, can see the buffer.
 *
 * Every plan is packed and unpacked on its way from the compiler. A field that pack.c leaves out arrives as
 * 0.
 */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/foreign/routine.h"
#include "runtime/scalar.h"

enum { MAX_DETAILS = 2 * ARR_MAX_RANK, VECTOR_BYTES = 16 };

enum { WORD_BYTES = 4 }; /* a kernel may touch all of the aligned word around a narrower element */

/* No argument has a longer axis. The compiler relies on it to prove that index arithmetic does not wrap. */
#define MAX_ARGUMENT_EXTENT ((int64_t)1 << 48)

/* A way to fail. Each "{}" in the message stands for the next detail, while there are any left. */
typedef struct Site {
    Loc loc;
    const char *message;
    int detail_count;
} Site;

#define CANCELLED "the run was cancelled"

bool site_fail(const Site *site, const int64_t *details, Error *error); /* as error_set */

/* Where kernels record a failure: zeroed before the first launch, and read at each fetch and at the end. */
typedef struct Status {
    uint64_t rank; /* 0 for no failure; the earliest failure has the highest */
    uint32_t lock, site;
    int64_t details[MAX_DETAILS];
} Status;

typedef enum OperandKind {
    OPERAND_REGISTER, /* by value */
    OPERAND_SLOT,     /* the address of the buffer's first element */
    OPERAND_STATUS,   /* the address of the run's Status */
    OPERAND_ORDINAL,  /* an i64: how many launches came before this one since failures were last sought */
    OPERAND_SIGNAL,   /* the address of a u32 in the host's memory, which is 1 once the run is cancelled */
} OperandKind;

typedef struct Operand {
    OperandKind kind;
    int index;
} Operand;

/* As for CUDA, each of `operands` points at an operand's value. The function runs blocks [first, end). */
typedef void HostKernel(void *const *operands, int64_t first, int64_t end);

typedef struct Kernel {
    const char *name;
    int threads; /* in a block, on a GPU */
    LIST(Operand) operands;
    HostKernel *host; /* once the CPU has loaded the plan */
    bool cooperative; /* its blocks wait for each other, so it runs on no more than the GPU holds at once */
    bool measured;
    int bytes; /* if so, an f64 register: what a launch reads and writes */
} Kernel;

/* Neighbouring kernels that were compiled together. A GPU's plan has only one. */
typedef struct Unit {
    int kernel_count;
    const char *ptx;       /* for a GPU */
    Blob binary;           /* the CPU's object code */
    const char *llvm;      /* the optimised module, if it was asked for */
    struct Object *loaded; /* by the CPU */
} Unit;

/* What a step can learn of an argument. */
typedef enum Property {
    PROPERTY_VALUE,  /* of an argument of rank 0 */
    PROPERTY_EXTENT, /* of `axis` */
    PROPERTY_STRIDE, /* of `axis`, in elements, as the kernels will find it */
    PROPERTY_DENSE,  /* a bool: as the kernels will find it, it is row-major and aligned to VECTOR_BYTES */
    PROPERTY_REMOTE, /* a bool: it is not in the device's memory */
} Property;

typedef enum StepKind {
    STEP_CONST,    /* register `to` = value */
    STEP_ARGUMENT, /* register `to` = `property` of argument in[0], at axis in[1] */
    STEP_OP,       /* register `to` = op(registers in[]) */
    STEP_SET,      /* register `to` = register in[0] */
    STEP_FETCH,    /* register `to` = the first element of slot in[0]; waits, and reports any failure first */
    STEP_CHECK,    /* fails at `site` unless register in[0] holds; the details are the registers `list` */
    STEP_ALLOC, /* slot `to` = a new buffer of `type`, whose extents are the registers `list`; none is < 0 */
    STEP_ZERO,  /* fills the buffer in slot `to` with zero bytes */
    STEP_SHARE, /* slot `to` = another reference to the buffer in slot in[0] */
    STEP_OWN,  /* replaces the buffer in slot `to`, which a step made, by a copy if it has other references */
    STEP_DROP, /* empties slot `to` */
    STEP_LAUNCH,  /* runs `kernel` on as many blocks as register in[0] says; none is fine */
    STEP_SORT,    /* on the CPU: see below */
    STEP_FOREIGN, /* makes the call `foreign` */
    STEP_WHILE,   /* runs `body` for as long as register in[0] holds; in[1] is a batch to replay, or 0 */
    STEP_IF,      /* runs `body` if register in[0] holds */

    /* For sequences. Port k serves argument k, and the results' ports come next. */
    STEP_FIT,    /* register `to` = the elements in a chunk, if each takes the bytes in f64 register in[0] */
    STEP_INLET,  /* opens port in[0], whose rows are the slices along the set of axes in[2], and through which
                    an element brings f64 register in[1] bytes; may lower `to` */
    STEP_OUTLET, /* opens port in[0] for a result of `type`, whose extents are the registers `list`; likewise
                  */
    STEP_STINT,  /* narrows a pass to this rank's elements: its start and its length are registers in[0] and
                    in[1], and its condition is `to` */
    STEP_READ,   /* slot `to` = the rows of argument `to` from register in[0] on, as many as in[1]; where a
                    source of unknown length ends, register in[2] gets its length */
    STEP_WRITE,  /* sends slot in[1], which has as many rows as register in[2], through port in[0] */
    STEP_PROGRESS, /* tells any observer that a pass from register in[2] up to in[1] has reached in[0] */
    STEP_CLOSE,    /* port in[0] */
} StepKind;

/* STEP_SORT sorts each row of the keys (`type`) in slot in[0] in place, stably, and downwards if in[1] is 1.
 * Registers list[0] and list[1] count the rows and the keys in each. Unless `to` is -1, that slot's i64
 * buffer gets the place in its row that each key came from. */

typedef struct Step Step;
typedef LIST(Step) Steps;

/* A step that fills a slot first drops what the slot held. */
struct Step {
    StepKind kind;
    int to, in[3];
    LIST(int) list;
    Type type, operand; /* of the result; and for an op, of its operands, as scalar_apply takes them */
    union {
        Scalar value;
        Property property;
        Op op;
        int site, kernel;
        const ForeignStep *foreign;
        Steps body;
    };
};

/* A row-major result: the first elements of a buffer that a step made, or for rank 0 perhaps a register. */
typedef struct Result {
    Type type;
    int rank, extents[ARR_MAX_RANK]; /* registers */
    Operand source;
    bool let_out; /* it has gone to its sink instead */
} Result;

/* How a plan reads an argument. For all but the first, its slot starts empty. */
typedef enum ReadWay {
    READ_WHOLE,
    READ_IN_SLICES,  /* along any axes */
    READ_IN_CHUNKS,  /* ... along the first */
    READ_ONCE,       /* ... in order, with no gap or overlap */
    READ_TO_THE_END, /* ... and need not know its length beforehand */
} ReadWay;

typedef struct Intake {
    ReadWay way;
    int pass; /* if it is read once: the same for arguments that are read together, lowest number first */
} Intake;

/* What the compiler must know of a device. */
typedef struct Target {
    int capability; /* 90 for sm_90; 0 for a CPU */
    int processors; /* multiprocessors, or the CPU's threads */
    int threads_per_processor;
    int level; /* 0 for this machine's CPU; or any of x86-64's level 1 (SSE2), 3 (AVX2) or 4 (AVX-512) */
    int shared_bytes, cache_bytes; /* of a GPU: in a multiprocessor, and in its last level */
} Target;

typedef struct Plan {
    Arena arena; /* holds everything here, the plan included */
    Target target;
    int register_count, slot_count, argument_count;
    const Intake *intakes; /* for each of those arguments */

    /* The size class: the plan serves the arguments for which `entry` leaves register `fits` true. These
     * steps work on registers alone and cannot fail. `steps` go on from the registers that they leave. */
    Steps entry, steps;
    int fits;
    Steps measure; /* like `entry`, and after it; they work out the bytes of kernels, for a profile */

    LIST(Result) results;
    LIST(Site) sites;
    LIST(Kernel) kernels;
    LIST(Unit) units;                       /* of those kernels, in order */
    const char *explanation, *diagram, *ir; /* for people, if asked for; the graph is as it was scheduled */
} Plan;

void plan_free(Plan *plan);

/* An argument as a plan's steps see it; also how a caller describes one to the compiler. */
typedef struct Argument {
    Type type;
    int rank;
    int64_t extents[ARR_MAX_RANK], strides[ARR_MAX_RANK];
    bool dense, remote;
    Scalar value;
    bool untyped; /* see arr_array_set_untyped */
} Argument;

Scalar argument_property(const Argument *argument, Property property, int axis);
