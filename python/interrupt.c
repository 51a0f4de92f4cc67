/* Lets Ctrl-C cancel a run on the main thread. Python's own handler only leaves a note for when it returns,
 * so this one stands in front of it. */
#include "python/core.h"

#include <signal.h>
#include <time.h>

/* A handler can reach nothing else. */
static struct {
    void (*pythons)(int);
    pthread_t thread;
    _Atomic(arr_context *) running;
    volatile sig_atomic_t came;
    int64_t checked; /* the millisecond */
} watch;

/* Only on the run's own thread is the context sure to stay alive. */
static void cancel(int number) {
    arr_context *running = watch.running;
    if (running && !pthread_equal(pthread_self(), watch.thread)) {
        pthread_kill(watch.thread, number);
        return;
    }
    if (running) arr_cancel(running), watch.came = true;
    watch.pythons(number);
}

/* Each signal.signal puts Python's back, as a notebook does for every cell. Any other is left alone. */
static void stand_in_front(void) {
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || action.sa_flags & SA_SIGINFO) return;
    if (!watch.pythons) watch.pythons = action.sa_handler;
    if (action.sa_handler != watch.pythons) return;
    action.sa_handler = cancel;
    sigaction(SIGINT, &action, NULL);
}

/* A system call each time would be a large part of a small call. */
void interrupt_watch(arr_context *context) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t millisecond = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (millisecond != watch.checked) stand_in_front();
    watch.checked = millisecond, watch.thread = pthread_self(), watch.came = false;
    watch.running = context;
}

bool interrupt_came(void) {
    arr_context *context = atomic_exchange(&watch.running, NULL);
    if (watch.came) arr_resume(context);
    return watch.came;
}
