/* Runs source text on a C program's own memory, on the best device.
 *
 *     cc samples/embedding.c $(pkg-config --cflags --libs arr) -o embedding && ./embedding */
#include <arr/arr.h>

#include <stdio.h>

static const char SOURCE[] = "fn main(prices: f64[n]) = max(1 - prices / cummax(prices))";

int main(void) {
    const double prices[] = {80, 100, 90, 75, 120, 110};
    double drawdown = 0;

    /* A call that is given a NULL context or program fails too, and keeps the first error. */
    arr_context *context = arr_context_new(NULL);
    arr_array *argument = arr_array_wrap(context, ARR_F64, 1, (int64_t[]){6}, NULL, prices, ARR_HOST);
    arr_program *program = argument ? arr_compile_source(context, SOURCE) : NULL;
    arr_array *result = NULL;
    if (arr_run(program, &argument, 1, &result, 1) && arr_array_read(result, &drawdown))
        printf("the worst fall from a peak is %.0f%%\n", 100 * drawdown);
    else
        fprintf(stderr, "%s\n", arr_error(context));

    arr_array_free(result);
    arr_array_free(argument);
    arr_program_free(program);
    arr_context_free(context);
    return drawdown != 0.25;
}
