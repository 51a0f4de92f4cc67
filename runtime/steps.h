/* An executable's registers and slots, and the steps that work on them. All that a run needs on the host is
 * laid out beforehand, so that a launch is one call to the device. */
#pragma once

#include "runtime/flow/flow.h"

typedef struct Slot {
    Buffer *buffer;
    void *address; /* the buffer's, where a kernel's operand can point at it */
    Buffer lent; /* the caller's memory: an output's, or an argument's with a reference kept against writes */
} Slot;

typedef struct Launch {
    void **operands; /* into the executable's registers and slots */
    bool may_fail;
} Launch;

struct Executable {
    arr_context *context;
    Device *device;
    Pool *pool;
    Plan *plan;
    Module *module;
    Arena arena;
    Scalar *registers;
    Slot *slots;
    Launch *launches; /* by kernel */
    Port *ports;
    int port_count;
    Watch watch;
    void *signal;
    arr_array *drafts; /* of the results */

    /* The run in progress. */
    const Argument *arguments;
    void *status;
};

static inline int64_t register_int(const Executable *e, int index) { return e->registers[index].i; }
void gather_ints(const Executable *e, const int *registers, int count, int64_t *values);

bool slot_fill(Executable *e, int index, Buffer *buffer); /* takes its reference; false for NULL */
void slot_share(Executable *e, int index, Buffer *buffer);
bool slot_own(Executable *e, int index); /* as STEP_OWN */

bool run_steps(Executable *e, const Steps *steps);
