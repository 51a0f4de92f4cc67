// The public headers in C++, with a lambda as a callback.
#include <arr/arr.h>

#include <cstdio>

int main() {
    arr_context *context = arr_context_new(nullptr);
    arr_graph *g = arr_graph_new();
    auto square = [](arr_graph *in, const arr_val *v, void *) { return ARR_CALL(in, "*", v[0], v[0]); };
    arr_val shape = arr_array_of(g, ARR_LIST(arr_int(g, 100)));
    arr_program *program =
        arr_compile(context, g, arr_sum(g, arr_generate(g, shape, arr_lambda(g, 1, square, nullptr))));
    arr_array *result = nullptr;
    int64_t total = 0;
    if (!arr_run(program, nullptr, 0, &result, 1) || !arr_array_read(result, &total))
        std::puts(arr_error(context));
    arr_array_free(result);
    arr_program_free(program);
    arr_graph_free(g);
    arr_context_free(context);
    return total == 328350 ? 0 : 1;
}
