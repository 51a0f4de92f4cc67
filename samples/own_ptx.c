/* Loads a hand-written kernel with a limit of 32 registers, prints the driver's log, and checks what it adds.
 *
 * usage: own_ptx samples/vector_add.ptx */
#include <arr/arr.h>

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 100003, THREADS = 256, MAX_REGISTERS = 32 };

static float x[COUNT], y[COUNT], z[COUNT];
static arr_context *context;

static void check(bool ok, const char *fault) {
    if (ok) return;
    fprintf(stderr, "%s\n", arr_error(context) ? arr_error(context) : fault);
    exit(1);
}

static arr_cuda_module *load(const char *path) {
    static char ptx[1 << 16];
    FILE *file = fopen(path, "rb");
    check(file, "cannot read the PTX");
    size_t size = fread(ptx, 1, sizeof ptx, file);
    fclose(file);

    arr_jit_options options = {.max_registers = MAX_REGISTERS, .optimisation = ARR_O3};
    arr_jit_report report;
    arr_cuda_module *module = arr_cuda_load(context, ptx, size, &options, &report);
    check(module, "cannot load the PTX");
    printf("compiled in %.1f ms\n%s\n", report.milliseconds, report.info);
    return module;
}

static void add(const arr_cuda_kernel *kernel) {
    const int64_t shape[] = {COUNT};
    arr_array *arrays[] = {arr_array_new(context, ARR_F32, 1, shape, x),
                           arr_array_new(context, ARR_F32, 1, shape, y),
                           arr_array_new(context, ARR_F32, 1, shape, NULL)};
    check(arrays[0] && arrays[1] && arrays[2], "cannot make the arrays");

    const void *a = arr_array_data(arrays[0]), *b = arr_array_data(arrays[1]),
               *sum = arr_array_data(arrays[2]);
    uint32_t count = COUNT;
    arr_launch launch = {.grid = {(COUNT + THREADS - 1) / THREADS, 1, 1}, .block = {THREADS, 1, 1}};
    check(arr_cuda_launch(kernel, &launch, (void *[]){&a, &b, &sum, &count}, 4) &&
              arr_array_read(arrays[2], z),
          "cannot run the kernel");
    for (int k = 0; k < 3; k++) arr_array_free(arrays[k]);
}

int main(int argc, char **argv) {
    check(argc == 2, "usage: own_ptx FILE.ptx");
    context = arr_context_new("cuda");
    check(context, "there is no GPU");
    arr_cuda_module *module = load(argv[1]);
    const arr_cuda_kernel *kernel = arr_cuda_find(module, "vector_add");
    check(kernel && kernel->registers <= MAX_REGISTERS, "the kernel has too many registers");

    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i / 7;
        y[i] = (float)(i % 1000) - 500;
    }
    add(kernel);
    for (int i = 0; i < COUNT; i++) check(z[i] == x[i] + y[i], "a sum is wrong");
    printf("%d sums are right, with %d registers for each thread\n", COUNT, kernel->registers);

    arr_cuda_module_free(module);
    arr_context_free(context);
    return 0;
}
