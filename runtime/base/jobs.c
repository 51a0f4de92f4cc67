/* The process has one crew of helpers, which serves one caller at a time.
 *
 * A caller offers seats, works, withdraws those that are left, and waits only for the helpers that took one.
 * So a helper that has no core, or that could not be started, holds nothing up. OpenMP would wait for each of
 * its threads at the end of every loop, and end the process if one could not be started. */
#include "runtime/base/jobs.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_COMPILERS = 16,
    STACK_BYTES = 32 << 20,    /* for LLVM */
    SPIN_NANOSECONDS = 100000, /* longer than a loop's gap between kernels, and short beside a time slice */
    CACHE_LINE = 64,
};

/* ---- Numbers that threads wait on */

typedef struct Count {
    alignas(CACHE_LINE) atomic_int value;
    atomic_int sleepers;
} Count;

static int64_t nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* It may return early. */
static void await_change(Count *count, int seen) {
    for (int64_t end = nanoseconds() + SPIN_NANOSECONDS; nanoseconds() < end;) {
        if (count->value != seen) return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    count->sleepers++;
    syscall(SYS_futex, &count->value, FUTEX_WAIT_PRIVATE, seen, NULL);
    count->sleepers--;
}

static void add_and_wake(Count *count, int amount) {
    count->value += amount;
    if (count->sleepers) syscall(SYS_futex, &count->value, FUTEX_WAKE_PRIVATE, amount);
}

/* ---- The crew */

typedef struct Jobs {
    Job *job;
    void *env;
    int64_t count;
    _Atomic int64_t next;
} Jobs;

static struct Crew {
    atomic_bool hired;
    int size;
    Jobs *jobs;
    Count seats, finished;
} crew;

static bool do_next(Jobs *jobs) {
    int64_t index = jobs->next++;
    if (index < jobs->count) jobs->job(jobs->env, index);
    return index + 1 < jobs->count;
}

[[noreturn]] static void *help(void *) {
    while (true) {
        int seats = crew.seats.value;
        if (!seats) {
            await_change(&crew.seats, 0);
        } else if (atomic_compare_exchange_weak(&crew.seats.value, &seats, seats - 1)) {
            while (do_next(crew.jobs)) continue;
            add_and_wake(&crew.finished, 1);
        }
    }
}

/* A child process has none of the helpers. */
static void forget_crew(void) { crew = (struct Crew){0}; }
static void watch_for_forks(void) { pthread_atfork(NULL, NULL, forget_crew); }

static void grow_crew(int size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (pthread_t thread; crew.size < size && pthread_create(&thread, &attributes, help, NULL) == 0;
         crew.size++) {
        pthread_setname_np(thread, "arr");
        pthread_detach(thread);
    }
    pthread_attr_destroy(&attributes);
}

static void do_with_crew(Jobs *jobs, int helpers) {
    if (crew.size < helpers) grow_crew(helpers);
    crew.jobs = jobs;
    crew.finished.value = 0;
    add_and_wake(&crew.seats, helpers);
    while (do_next(jobs)) continue;
    int seated = helpers - atomic_exchange(&crew.seats.value, 0);
    for (int finished; (finished = crew.finished.value) < seated;) await_change(&crew.finished, finished);
    crew.hired = false;
}

/* While another caller has the crew, this one works alone, and asks again after each job. */
void run_jobs(Job *job, void *env, int64_t count, int threads) {
    Jobs jobs = {job, env, count};
    int helpers = (count < threads ? (int)count : threads) - 1;
    while (helpers <= 0 || crew.hired || atomic_exchange(&crew.hired, true))
        if (!do_next(&jobs)) return;
    do_with_crew(&jobs, helpers);
}

/* ---- Counts */

static long cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
}

int host_threads(void) {
    const char *text = getenv("OMP_NUM_THREADS");
    long threads = text ? strtol(text, NULL, 10) : 0;
    if (threads <= 0) threads = cores();
    return threads < MOST_THREADS ? (int)threads : MOST_THREADS;
}

int compiler_threads(void) {
    int threads = host_threads();
    return threads < MOST_COMPILERS ? threads : MOST_COMPILERS;
}
