#include "runtime/base/jobs.h"

#include <omp.h>
#include <pthread.h>

enum { MOST_THREADS = 16, STACK_BYTES = 32 << 20 };

typedef struct Jobs {
    Job *job;
    void *env;
    int count;
    _Atomic int next;
} Jobs;

static void *work(void *env) {
    Jobs *jobs = env;
    for (int index; (index = jobs->next++) < jobs->count;) jobs->job(jobs->env, index);
    return NULL;
}

int job_threads(void) { return omp_get_max_threads() < MOST_THREADS ? omp_get_max_threads() : MOST_THREADS; }

/* OpenMP's own threads would spin afterwards, and may have small stacks. */
void run_jobs(Job *job, void *env, int count) {
    Jobs jobs = {job, env, count};
    pthread_t threads[MOST_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int started = 0;
    while (started + 1 < count && started + 1 < job_threads() &&
           pthread_create(&threads[started], &attributes, work, &jobs) == 0)
        started++;
    work(&jobs);
    while (started) pthread_join(threads[--started], NULL);
    pthread_attr_destroy(&attributes);
}
