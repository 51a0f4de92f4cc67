/* A plug-in for the tests of --load. */
#include <arr/arr.h>

static bool triple(const arr_foreign_call *call, void *) {
    const int64_t *x = call->inputs[0].data;
    int64_t *y = call->outputs[0].data;
    for (int64_t i = 0; i < call->inputs[0].shape[0]; i++) {
        if (x[i] < 0) return arr_foreign_fail(call, "element %d is negative", (int)i);
        y[i] = 3 * x[i];
    }
    return true;
}

bool arr_plugin(arr_context *context) {
    return arr_foreign_register(context, &(arr_foreign){"triple", .cpu = triple});
}
