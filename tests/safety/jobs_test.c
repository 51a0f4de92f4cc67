/* The crew of threads that the CPU's work is shared among. */
#include "runtime/base/jobs.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { THREADS = 4, JOBS = 50, TURNS = 200 };

static void count(void *counts, int64_t index) { ((int *)counts)[index]++; }

static void count_rows(void *counts, int64_t row) {
    run_jobs(count, (int *)counts + row * JOBS, JOBS, THREADS);
}

/* cmocka's assertions are for the main thread. */
static void *count_often(void *counts) {
    for (int turn = 0; turn < TURNS; turn++) run_jobs(count_rows, counts, turn % JOBS, turn % THREADS + 1);
    return NULL;
}

static void each_job_is_done_once(void **state) {
    static int counts[THREADS][JOBS * JOBS];
    pthread_t callers[THREADS];
    for (int k = 0; k < THREADS; k++)
        assert_int_equal(pthread_create(&callers[k], NULL, count_often, counts[k]), 0);
    for (int k = 0; k < THREADS; k++) pthread_join(callers[k], NULL);
    for (int k = 0; k < THREADS; k++)
        for (int i = 0; i < JOBS * JOBS; i++)
            assert_int_equal(counts[k][i], TURNS / JOBS * (JOBS - 1 - i / JOBS));
}

/* Against the rule, these wait for each other, so they end only if each has a thread. */
static void meet(void *barrier, int64_t index) { pthread_barrier_wait(barrier); }

static void gather_all(void) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    alarm(60);
    for (int turn = 0; turn < 3; turn++, usleep(2000)) run_jobs(meet, &barrier, THREADS, THREADS);
    alarm(0);
    pthread_barrier_destroy(&barrier);
}

static void helpers_come_from_sleep_and_after_a_fork(void **state) {
    gather_all();
    pid_t child = fork();
    if (!child) gather_all(), _exit(0);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static int threads_given(const char *text) {
    setenv("OMP_NUM_THREADS", text, true);
    return host_threads();
}

static void the_environment_gives_the_count(void **state) {
    unsetenv("OMP_NUM_THREADS");
    int cores = host_threads();
    assert_in_range(cores, 1, sysconf(_SC_NPROCESSORS_ONLN));
    assert_int_equal(threads_given("7,2"), 7);
    assert_int_equal(threads_given("99999999999999999999"), MOST_THREADS);
    assert_int_equal(threads_given("-3"), cores);
    assert_int_equal(threads_given("many"), cores);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_job_is_done_once),
                                       cmocka_unit_test(helpers_come_from_sleep_and_after_a_fork),
                                       cmocka_unit_test(the_environment_gives_the_count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
