/* Builds x + y through the C API, runs it on the best device, and checks it against a C loop. */
#include <arr/arr.h>

#include <stdio.h>

enum { COUNT = 1000003 };

static float x[COUNT], y[COUNT], z[COUNT];

static arr_val add(arr_graph *g, const arr_val *v, void *env) {
    (void)env;
    return arr_add(g, v[0], v[1]);
}

static arr_program *build(arr_context *context) {
    arr_graph *g = arr_graph_new();
    arr_val a = arr_param(g, "x", "f32[n]");
    arr_val b = arr_param(g, "y", "f32[n]");
    arr_program *program = arr_compile(context, g, arr_zip_with(g, arr_lambda(g, 2, add, NULL), a, b));
    arr_graph_free(g);
    return program;
}

static bool run(arr_context *context) {
    const int64_t shape[] = {COUNT};
    arr_array *arguments[] = {arr_array_wrap(context, ARR_F32, 1, shape, NULL, x, ARR_HOST),
                              arr_array_wrap(context, ARR_F32, 1, shape, NULL, y, ARR_HOST)};
    arr_program *program = build(context);
    arr_array *result = NULL;
    bool ran = arr_run(program, arguments, 2, &result, 1) && arr_array_read(result, z);
    if (!ran) fprintf(stderr, "%s\n", arr_error(context));
    arr_array_free(result);
    arr_array_free(arguments[0]);
    arr_array_free(arguments[1]);
    arr_program_free(program);
    return ran;
}

static bool check(void) {
    for (int i = 0; i < COUNT; i++) {
        if (z[i] == x[i] + y[i]) continue;
        fprintf(stderr, "element %d is %g, and should be %g\n", i, z[i], x[i] + y[i]);
        return false;
    }
    return true;
}

int main(void) {
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i / 7;
        y[i] = (float)(i % 1000) - 500;
    }
    arr_context *context = arr_context_new(NULL);
    if (!context) {
        fprintf(stderr, "%s\n", arr_error(NULL));
        return 1;
    }
    bool right = run(context) && check();
    if (right) printf("%d sums on %s match the C loop\n", COUNT, arr_context_device(context)->name);
    arr_context_free(context);
    return right ? 0 : 1;
}
