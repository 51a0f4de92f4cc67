/* NVVM's intrinsics: a thread's place, and what threads do together. As on a GPU, nobody waits for a thread
 * that has ended. */
#include "tests/simulator/simulator.h"

#include <math.h>
#include <string.h>

#define EACH_LANE(lane, group)                                                                               \
    for (uint32_t lane, rest_##lane = group; rest_##lane && (lane = __builtin_ctz(rest_##lane), true);       \
         rest_##lane &= rest_##lane - 1)

static uint32_t thread_index(void) { return running.warp->first_thread + running.lane; }
static uint32_t block_index(void) { return running.warp->block->index; }
static uint32_t block_count(void) { return running.launch.blocks; }

/* Moves the running thread from the ready lanes to `waiting`. */
static void join(uint32_t *waiting) {
    *waiting |= 1u << running.lane;
    running.warp->ready &= ~*waiting;
}

/* ---- Barriers */

static void try_barrier(Block *block) {
    if (block->at_barrier < block->alive) return;
    block->at_barrier = 0;
    for (Warp *warp = block->warps; (warp - block->warps) * WARP < running.launch.threads; warp++) {
        warp_wake(warp, warp->at_barrier);
        warp->at_barrier = 0;
    }
}

/* Translation numbers the barriers of a module. */
static void barrier(int site) {
    Block *block = running.warp->block;
    if (block->at_barrier++ && block->barrier != site)
        thread_fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "divergent barrier: other threads wait at another one");
    block->barrier = site;
    join(&running.warp->at_barrier);
    if (block->at_barrier == block->alive) {
        try_barrier(block);
        thread_interrupt(); /* or the last warp to come would always be the first to leave */
    } else {
        thread_wait();
    }
}

/* ---- Warp operations */

static void try_warp_op(Warp *warp, const Thread *waiter) {
    uint32_t group = waiter->members & warp->alive;
    if (group & ~warp->at_op) return;
    EACH_LANE (lane, group)
        if (warp->lanes[lane].op != waiter->op || warp->lanes[lane].members != waiter->members) return;
    waiter->op(warp->lanes, group);
    warp->at_op &= ~group;
    warp_wake(warp, group);
}

void release_waiters(Warp *warp) {
    try_barrier(warp->block);
    EACH_LANE (lane, warp->at_op)
        if (warp->at_op >> lane & 1) try_warp_op(warp, &warp->lanes[lane]);
}

static uint32_t together(WarpOp *op, uint32_t members, uint32_t value, uint32_t source, uint32_t limit) {
    Warp *warp = running.warp;
    Thread *thread = &warp->lanes[running.lane];
    if (!(members >> running.lane & 1))
        thread_fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a warp operation's mask %#x leaves this lane out",
                     members);
    if (limit >= WARP)
        thread_fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "the simulator lacks shuffles in segments");
    *thread = (Thread){thread->fiber, op, members, value, source, limit, 0};
    join(&warp->at_op);
    try_warp_op(warp, thread);
    thread_wait();
    return thread->result;
}

static void do_nothing(Thread *, uint32_t) {}
static void warp_barrier(uint32_t members) { together(do_nothing, members, 0, 0, 0); }

/* A lane whose source is past `limit` keeps its own value. */
static int source_lane(Shuffle how, int lane, const Thread *thread) {
    int by = thread->source % WARP, limit = (int)thread->limit;
    int source = how == SHUFFLE_FROM ? by : how == SHUFFLE_UP ? lane - by : lane ^ by;
    return (how == SHUFFLE_UP ? source >= limit : source <= limit) ? source : lane;
}

static inline void shuffle(Shuffle how, Thread *lanes, uint32_t group) {
    EACH_LANE (lane, group) {
        int source = source_lane(how, lane, &lanes[lane]);
        lanes[lane].result = group >> source & 1 ? lanes[source].value : POISON * 0x01010101u;
    }
}

#define SHUFFLE(mode)                                                                                        \
    static void do_##mode(Thread *lanes, uint32_t group) { shuffle(SHUFFLE_##mode, lanes, group); }          \
    static uint32_t shuffle_##mode(uint32_t members, uint32_t value, uint32_t by, uint32_t limit) {          \
        return together(do_##mode, members, value, by, limit);                                               \
    }

SHUFFLE(FROM)
SHUFFLE(UP)
SHUFFLE(XOR)

/* Of an i1, only the low bit is defined. */
static void do_ballot(Thread *lanes, uint32_t group) {
    uint32_t votes = 0;
    EACH_LANE (lane, group) votes |= (lanes[lane].value & 1) << lane;
    EACH_LANE (lane, group) lanes[lane].result = votes;
}

static uint32_t ballot(uint32_t members, uint32_t vote) { return together(do_ballot, members, vote, 0, 0); }

static uint32_t multiply_high_32(uint32_t a, uint32_t b) { return (uint32_t)((uint64_t)a * b >> 32); }

static uint64_t multiply_high(uint64_t a, uint64_t b) { return (unsigned __int128)a * b >> 64; }

/* The two functions of libdevice that libm lacks. */
static float reciprocal_rootf(float x) { return (float)(1 / sqrt(x)); }
static double reciprocal_root(double x) { return 1 / sqrt(x); }

static const struct {
    const char *name;
    void *function;
} intrinsics[] = {
    {"llvm.nvvm.read.ptx.sreg.tid.x", thread_index},
    {"llvm.nvvm.read.ptx.sreg.ctaid.x", block_index},
    {"llvm.nvvm.read.ptx.sreg.nctaid.x", block_count},
    {BARRIER_INTRINSIC, barrier},
    {"llvm.nvvm.bar.warp.sync", warp_barrier},
    {"llvm.nvvm.shfl.sync.idx.i32", shuffle_FROM},
    {"llvm.nvvm.shfl.sync.up.i32", shuffle_UP},
    {"llvm.nvvm.shfl.sync.bfly.i32", shuffle_XOR},
    {"llvm.nvvm.vote.ballot.sync", ballot},
    {"llvm.nvvm.nanosleep", thread_interrupt},
    {"llvm.nvvm.prefetch.global.L2", thread_interrupt},
    {"llvm.nvvm.mulhi.ui", multiply_high_32},
    {"llvm.nvvm.mulhi.ull", multiply_high},
    {"llvm.nvvm.rsqrt.approx.ftz.f", reciprocal_rootf},
    {"__nv_rsqrtf", reciprocal_rootf},
    {"__nv_rsqrt", reciprocal_root},
};

void *intrinsic_find(const char *name) {
    for (int i = 0; i < COUNT_OF(intrinsics); i++)
        if (strcmp(intrinsics[i].name, name) == 0) return intrinsics[i].function;
    return NULL;
}
