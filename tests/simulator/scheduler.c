/* Runs a launch's threads, in an order that is hard on races. A warp goes on for as long as it can, so warps
 * drift as far apart as their barriers allow. A thread that ends hands its fiber to the next one that starts,
 * so a kernel that never waits costs a plain call for each thread. */
#include "tests/simulator/simulator.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_RESIDENT_THREADS = 16384, /* each may need a stack */
    LONGEST_SLICE = 4096,         /* accesses */
    DEADLOCK_SPINS = 1 << 24,
};

Running running;

static struct {
    uint64_t random, serial;
    Fault *fault;
    uint32_t started, offset; /* of blocks */
    int resident, queued;
    uint32_t resting;                               /* lanes of the running warp that have had their turn */
    Warp *queue[MAX_RESIDENT * MAX_THREADS / WARP]; /* the other warps that have a lane ready */
    Block blocks[MAX_RESIDENT];
} scheduler;

void scheduler_seed(uint64_t seed) { scheduler.random = seed; }

static uint32_t random_below(uint32_t limit) {
    scheduler.random = scheduler.random * 6364136223846793005u + 1442695040888963407u;
    return (scheduler.random >> 32) * limit >> 32;
}

static Thread *self(void) { return &running.warp->lanes[running.lane]; }

void thread_fault(CUresult code, const char *format, ...) {
    Fault *fault = scheduler.fault;
    fault->code = code;
    int length = snprintf(fault->message, sizeof fault->message,
                          "simulator: %.100s, block %u, thread %d: ", running.launch.kernel->name,
                          running.warp->block->index, running.warp->first_thread + running.lane);
    va_list args;
    va_start(args, format);
    vsnprintf(fault->message + length, sizeof fault->message - length, format, args);
    va_end(args);
    fiber_switch(self()->fiber, fiber_of_caller());
    unreachable();
}

void warp_wake(Warp *warp, uint32_t lanes) {
    if (lanes && !warp->ready && warp != running.warp) scheduler.queue[scheduler.queued++] = warp;
    warp->ready |= lanes;
}

/* Multiplying by a prime that is larger than any grid permutes the blocks. */
static void start_block(Block *block) {
    int threads = running.launch.threads;
    block->index = (scheduler.started++ * UINT64_C(2654435761) + scheduler.offset) % running.launch.blocks;
    block->serial = ++scheduler.serial;
    block->seat = (int)(block - scheduler.blocks);
    block->alive = threads;
    block->at_barrier = 0;
    for (int first = 0; first < threads; first += WARP) {
        Warp *warp = &block->warps[first / WARP];
        warp->block = block;
        warp->first_thread = first;
        warp->ready = warp->at_barrier = warp->at_op = 0;
        warp->alive = threads - first < WARP ? (1u << (threads - first)) - 1 : ~0u;
        warp_wake(warp, warp->alive);
    }
    scheduler.resident++;
}

static bool choose_warp(void) {
    if (running.warp && running.warp->ready) scheduler.queue[scheduler.queued++] = running.warp;
    if (!scheduler.queued) return false;
    Warp **chosen = &scheduler.queue[random_below(scheduler.queued)];
    running.warp = *chosen;
    *chosen = scheduler.queue[--scheduler.queued];
    scheduler.resting = 0;
    return true;
}

/* Makes some ready thread the running one, if there is any. */
static bool choose_thread(void) {
    if (!(running.warp && running.warp->ready & ~scheduler.resting) && !choose_warp()) return false;
    uint64_t lanes = running.warp->ready & ~scheduler.resting;
    int from = (int)random_below(WARP);
    running.lane = (from + __builtin_ctzll((lanes << WARP | lanes) >> from)) % WARP;
    return true;
}

static void end_thread(void) {
    Warp *warp = running.warp;
    Block *block = warp->block;
    warp->alive &= ~(1u << running.lane);
    warp->ready &= warp->alive;
    running.spins = 0;
    if (--block->alive) {
        if (warp->at_op || block->at_barrier) release_waiters(warp);
        return;
    }
    scheduler.resident--;
    if (scheduler.started < running.launch.blocks) start_block(block);
}

[[noreturn]] static void deadlock(void) {
    thread_fault(CUDA_ERROR_LAUNCH_TIMEOUT, "deadlock: every thread waits at a barrier or a warp operation");
}

/* The body of every fiber. */
static void work(void) {
    for (;;) {
        running.launch.kernel->host(running.launch.operands, 0, 0);
        Thread *ended = self();
        Fiber *fiber = ended->fiber;
        end_thread();
        bool more = choose_thread();
        if (!more && scheduler.resident) deadlock();
        ended->fiber = NULL;
        if (more && !self()->fiber) {
            self()->fiber = fiber;
            continue;
        }
        fiber_retire(fiber);
        fiber_switch(fiber, more ? self()->fiber : fiber_of_caller());
    }
}

static void resume_another(Fiber *from) {
    if (!choose_thread()) deadlock();
    Thread *next = self();
    if (!next->fiber) next->fiber = fiber_take(work);
    if (next->fiber != from) fiber_switch(from, next->fiber);
}

void thread_wait(void) { resume_another(self()->fiber); }

void thread_interrupt(void) {
    running.until_interrupt = 1 + (int)random_below(LONGEST_SLICE);
    scheduler.resting = ~0u;
    thread_wait();
}

void thread_spin(void) {
    if (++running.spins > DEADLOCK_SPINS)
        thread_fault(CUDA_ERROR_LAUNCH_TIMEOUT, "deadlock: threads spin on memory that nobody writes");
    scheduler.resting |= 1u << running.lane;
    thread_wait();
}

static void abandon_threads(void) {
    for (int b = 0; b < MAX_RESIDENT; b++)
        for (int t = 0; t < running.launch.threads; t++) {
            Thread *thread = &scheduler.blocks[b].warps[t / WARP].lanes[t % WARP];
            if (thread->fiber) fiber_free(thread->fiber);
            thread->fiber = NULL;
        }
}

/* Mostly one for each multiprocessor, which is quick and shows code that counts on more; sometimes all that
 * the card holds. */
static int resident_blocks(Launch launch) {
    int room = launch.processors * THREADS_PER_PROCESSOR;
    int most = (room < MAX_RESIDENT_THREADS ? room : MAX_RESIDENT_THREADS) / launch.threads;
    int wanted = !launch.together && random_below(8) ? launch.processors : MAX_RESIDENT;
    if (wanted > MAX_RESIDENT) wanted = MAX_RESIDENT;
    return wanted < most ? wanted : most;
}

void scheduler_run(Launch launch, Fault *fault) {
    running = (Running){.launch = launch, .until_interrupt = 1 + (int)random_below(LONGEST_SLICE)};
    scheduler.fault = fault;
    scheduler.started = scheduler.resident = scheduler.queued = 0;
    scheduler.offset = random_below(launch.blocks);
    for (int count = resident_blocks(launch);
         scheduler.resident < count && scheduler.started < launch.blocks;)
        start_block(&scheduler.blocks[scheduler.resident]);
    resume_another(fiber_of_caller());
    if (fault->code != CUDA_SUCCESS) abandon_threads();
}
