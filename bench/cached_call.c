/* Times a new process's way from a file to its first results, and then a second call. Run it twice, so that
 * the plan is in the cache. Opening the device and putting the arguments there do not count.
 *
 * usage: cached_call FILE [ARG]... */
#include "bench/timing.h"

static void call(arr_context *context, arr_program *program, arr_array **arguments, int count) {
    int result_count = arr_program_check(program, arguments, count);
    require(context, result_count >= 0);
    arr_array *results[result_count + 1];
    require(context, arr_run(program, arguments, count, results, result_count) && arr_wait(context));
    for (int k = 0; k < result_count; k++) arr_array_free(results[k]);
}

/* They are made on the CPU, so that no kernel has been loaded on a GPU. */
static void evaluate(const char *file, char **texts, int count, arr_array **arguments) {
    arr_context *host = arr_context_new("cpu");
    arr_program *program = arr_compile_file(host, file);
    require(host, program);
    for (int k = 0; k < count; k++)
        require(host, (arguments[k] = arr_evaluate(host, texts[k], arr_program_parameter(program, k))));
    arr_program_free(program);
    arr_context_free(host);
}

static arr_array *moved_to(arr_context *context, arr_array *array) {
    arr_array *copy = arr_array_new(context, arr_array_type(array), arr_array_rank(array),
                                    arr_array_shape(array), arr_array_data(array));
    require(context, copy);
    arr_array_free(array);
    return copy;
}

int main(int argc, char **argv) {
    if (argc < 2) return fputs("usage: cached_call FILE [ARG]...\n", stderr), 2;
    int count = argc - 2;
    arr_array *arguments[count + 1];
    evaluate(argv[1], argv + 2, count, arguments);
    arr_context *context = arr_context_new(NULL);
    require(NULL, context);
    for (int k = 0; k < count; k++) arguments[k] = moved_to(context, arguments[k]);

    double start = microseconds();
    arr_program *program = arr_compile_file(context, argv[1]);
    require(context, program);
    call(context, program, arguments, count);
    double middle = microseconds();
    call(context, program, arguments, count);
    double first = (middle - start) / 1e3, second = (microseconds() - middle) / 1e3;
    printf("%s: first call %.2f ms, second %.2f ms, difference %.2f ms\n", argv[1], first, second,
           first - second);

    for (int k = 0; k < count; k++) arr_array_free(arguments[k]);
    arr_program_free(program);
    arr_context_free(context);
    return 0;
}
