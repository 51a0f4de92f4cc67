/* Times a call of a one-kernel program from C, and on a GPU a bare launch beside it.
 *
 * usage: small_call [DEVICE] */
#include "bench/timing.h"

#include <dlfcn.h>
#include <math.h>

enum { LENGTH = 64, CALLS = 500, BATCHES = 200 };

/* It has the program's parameters, and does nothing. */
static const char IDLE[] =
    ".version 8.1\n.target sm_75\n.address_size 64\n"
    ".visible .entry idle(.param .u64 n, .param .f32 a, .param .u64 x, .param .u64 y,\n"
    "                     .param .u64 out) { ret; }";

typedef int LaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                         unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **operands,
                         void **extra);

typedef struct Bench {
    arr_context *context;
    arr_program *program;
    arr_array *arguments[3], *output;
    LaunchKernel *launch;
    void *idle, *stream;
} Bench;

static bool run_into(Bench *b) { return arr_run_into(b->program, b->arguments, 3, &b->output, 1); }

static bool run(Bench *b) {
    arr_array *result;
    bool ok = arr_run(b->program, b->arguments, 3, &result, 1);
    arr_array_free(result);
    return ok;
}

static bool launch(Bench *b) {
    uint64_t zero = 0;
    void *operands[] = {&zero, &zero, &zero, &zero, &zero};
    return b->launch(b->idle, 1, 1, 1, 256, 1, 1, 0, b->stream, operands, NULL) == 0;
}

/* The best batch counts, with the wait at its end. */
static double time_each(Bench *b, const char *title, bool (*call)(Bench *)) {
    double best = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = microseconds();
        for (int k = 0; k < CALLS; k++) require(b->context, call(b));
        require(b->context, arr_wait(b->context));
        best = fmin(best, (microseconds() - start) / CALLS);
    }
    printf("%-16s%7.3f us\n", title, best);
    return best;
}

static double time_bare_launch(Bench *b) {
    arr_cuda_module *module = arr_cuda_load(b->context, IDLE, sizeof IDLE, NULL, NULL);
    const arr_cuda_kernel *kernel = module ? arr_cuda_find(module, "idle") : NULL;
    require(b->context, kernel);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*make_current)(void *) = (int (*)(void *))dlsym(driver, "cuCtxSetCurrent");
    require(b->context, make_current(arr_cuda_context(b->context)) == 0);
    b->launch = (LaunchKernel *)dlsym(driver, "cuLaunchKernel");
    b->idle = kernel->function;
    b->stream = arr_cuda_stream(b->context);
    double each = time_each(b, "cuLaunchKernel", launch);
    arr_cuda_module_free(module);
    return each;
}

int main(int argc, char **argv) {
    Bench b = {arr_context_new(argc > 1 ? argv[1] : NULL)};
    require(b.context, b.context);
    b.program = arr_compile_source(b.context, "fn main(a: f32, x: f32[n], y: f32[n]) = a * x + y");
    require(b.context, b.program);
    int64_t length = LENGTH;
    for (int k = 0; k < 3; k++) b.arguments[k] = arr_array_new(b.context, ARR_F32, k > 0, &length, NULL);
    b.output = arr_array_new(b.context, ARR_F32, 1, &length, NULL);

    const arr_device_info *device = arr_context_device(b.context);
    printf("%s, saxpy on %d elements\n", device->name, LENGTH);
    double into = time_each(&b, "arr_run_into", run_into);
    time_each(&b, "arr_run", run);
    if (device->capability) printf("arr_run_into adds %.3f us\n", into - time_bare_launch(&b));

    for (int k = 0; k < 3; k++) arr_array_free(b.arguments[k]);
    arr_array_free(b.output);
    arr_program_free(b.program);
    arr_context_free(b.context);
    return 0;
}
