/* Independent jobs, done side by side: the blocks of a kernel, the shares of a sort, the modules of a plan.
 */
#pragma once

#include <stdint.h>

enum { MOST_THREADS = 1024 };

typedef void Job(void *env, int64_t index);

/* Does the jobs 0 .. count - 1 on at most so many threads, of which the caller's is one. It cannot fail: the
 * caller does whatever no helper comes for. So one job must never wait for another. */
void run_jobs(Job *job, void *env, int64_t count, int threads);

/* $OMP_NUM_THREADS, as for other numerical libraries; or else the cores that this thread may run on. */
int host_threads(void);

int compiler_threads(void); /* fewer, since each holds a module */
