/* A bar for a long pass over a sequence, on a terminal. */
#include "frontend/cli/cli.h"

#include <inttypes.h>
#include <unistd.h>

enum { QUIET_MS = 1000, REDRAW_MS = 100, WIDTH = 30 };

static void draw(const arr_pass *pass, double seconds) {
    double part = (double)pass->done / (double)pass->length;
    int filled = (int)(part * WIDTH);
    if (pass->length == ARR_UNKNOWN)
        fprintf(stderr, "\r%" PRId64 " elements", pass->done);
    else
        fprintf(stderr, "\r[%-*.*s] %3.0f%%", WIDTH, filled, "==============================", 100 * part);
    if (pass->bytes > 0)
        fprintf(stderr, ", %.0f MB/s", pass->bytes / seconds * 1e-6);
    else
        fprintf(stderr, ", %.3g elements/s", (double)pass->done / seconds);
    if (pass->length != ARR_UNKNOWN) fprintf(stderr, ", %.0f s left", seconds / part - seconds);
    fputs("\033[K", stderr);
}

/* A pass is taken to start when the last one was last heard of. */
static bool observe(const arr_pass *pass, void *env) {
    Progress *progress = env;
    double now = now_ms();
    if (pass->done <= progress->done) progress->pass_start = progress->heard;
    progress->done = pass->done == pass->length ? INT64_MAX : pass->done;
    progress->heard = now;
    if (now < progress->next_drawing) return true;
    draw(pass, (now - progress->pass_start) * 1e-3);
    progress->next_drawing = now + REDRAW_MS;
    return progress->drawn = true;
}

void progress_start(Progress *progress, arr_context *context) {
    double now = now_ms();
    *progress = (Progress){.pass_start = now, .heard = now, .next_drawing = now + QUIET_MS};
    if (isatty(STDERR_FILENO) && is_first_rank()) arr_context_set_observer(context, observe, progress);
}

void progress_stop(const Progress *progress, arr_context *context) {
    arr_context_set_observer(context, NULL, NULL);
    if (progress->drawn) fputs("\r\033[K", stderr);
}
