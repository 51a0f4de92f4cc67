/* Calls a library that `arr build` made of waves.arr. Neither arr nor LLVM is needed to run it. */
#include "waves.h"

#include <stdio.h>

enum { COUNT = 1000 };

static int fail(const waves_context *context) {
    fprintf(stderr, "%s\n", waves_error(context));
    return 1;
}

int main(void) {
    waves_context *context = waves_open(NULL);
    if (!context) return fail(NULL);

    static float teeth[COUNT], tall[COUNT];
    for (int i = 0; i < COUNT; i++) teeth[i] = (float)(i % 10);
    waves_f32_1d x = {.data = teeth, .shape = {COUNT}};

    /* A result with data is filled. */
    waves_f32_1d y = {.data = tall, .shape = {COUNT}};
    if (!waves_scale(context, 2, x, &y)) return fail(context);

    /* One with none is allocated. */
    float level;
    waves_f32_1d peaks = {0};
    if (!waves_peaks(context, y, &level, &peaks)) return fail(context);
    printf("%d values are above %g, and the first is %g\n", (int)peaks.shape[0], level, peaks.data[0]);
    bool right = peaks.shape[0] == COUNT / 2 && level == 9 && peaks.data[0] == 10;

    waves_free(context, peaks.data);
    waves_close(context);
    return !right;
}
