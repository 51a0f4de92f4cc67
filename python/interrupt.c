/* Lets Ctrl-C cancel a run on the main thread. Python's own handler only leaves a note for when it returns.
 */
#include "python/core.h"

#include <signal.h>

/* A handler can reach nothing else. Only one thread ever uses it. */
static struct {
    pthread_t thread;
    arr_context *context;
    struct sigaction displaced;
    volatile sig_atomic_t came;
} watch;

/* On the run's own thread, the context is sure to be alive. */
static void cancel(int number) {
    if (!pthread_equal(pthread_self(), watch.thread)) {
        pthread_kill(watch.thread, number);
    } else if (watch.displaced.sa_handler != SIG_IGN) {
        arr_cancel(watch.context);
        watch.came = true;
    }
}

void interrupt_watch(arr_context *context) {
    watch.thread = pthread_self(), watch.context = context, watch.came = false;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = cancel, .sa_flags = SA_RESTART}, &watch.displaced);
}

bool interrupt_came(void) {
    sigaction(SIGINT, &watch.displaced, NULL);
    if (!watch.came) return false;
    arr_resume(watch.context);
    raise(SIGINT); /* for the handler that was there */
    return true;
}
