/* arr inside a program that uses the CUDA runtime: it works on that program's stream, reads its memory and
 * writes to its memory. The program waits once, at the end. Link with -larr -lcudart. */
#include <arr/arr.h>

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20, BYTES = COUNT * sizeof(int32_t) };

static void cuda(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
}

static void check(bool ok, const arr_context *context) {
    if (ok) return;
    fprintf(stderr, "%s\n", arr_error(context) ? arr_error(context) : "wrong answer");
    exit(1);
}

/* Adds work to the stream: out = the running sum of in. */
static void running_sum(arr_context *context, arr_program *program, const void *in, void *out) {
    const int64_t shape[] = {COUNT};
    arr_array *argument = arr_array_wrap(context, ARR_I32, 1, shape, NULL, in, ARR_DEVICE);
    arr_array *output = arr_array_wrap(context, ARR_I32, 1, shape, NULL, out, ARR_DEVICE);
    check(argument && output && arr_run_into(program, &argument, 1, &output, 1), context);
    arr_array_free(argument);
    arr_array_free(output);
}

int main(void) {
    cudaStream_t stream;
    int32_t *host;
    void *in, *out;
    cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cuda(cudaMallocHost((void **)&host, BYTES));
    cuda(cudaMalloc(&in, BYTES));
    cuda(cudaMalloc(&out, BYTES));
    for (int i = 0; i < COUNT; i++) host[i] = i % 7;

    arr_context *context = arr_cuda_adopt(NULL, stream);
    check(context, NULL);
    arr_program *program = arr_compile_source(context, "fn main(x: i32[n]) = i32(cumsum(x))");
    check(program, context);

    cuda(cudaMemcpyAsync(in, host, BYTES, cudaMemcpyHostToDevice, stream));
    running_sum(context, program, in, out);
    cuda(cudaMemcpyAsync(host, out, BYTES, cudaMemcpyDeviceToHost, stream));
    check(arr_wait(context), context); /* as cudaStreamSynchronize, but it also reports a program's failure */

    for (int i = 0, sum = 0; i < COUNT; i++) check(host[i] == (sum += i % 7), context);
    printf("%d running sums on %s are right\n", COUNT, arr_context_device(context)->name);

    arr_program_free(program);
    arr_context_free(context);
    cuda(cudaFree(in));
    cuda(cudaFree(out));
    cuda(cudaFreeHost(host));
    cuda(cudaStreamDestroy(stream));
    return 0;
}
