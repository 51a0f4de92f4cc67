/* Implementations of `foreign fn`. Include <arr/arr.h>, which has the rest. */
#ifndef ARR_FOREIGN_H
#define ARR_FOREIGN_H

#include <arr/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A row-major array in the memory of the context's device, even if its rank is 0. */
typedef struct arr_foreign_array {
    arr_type type;
    int rank;
    int64_t shape[ARR_MAX_RANK];
    void *data;           /* an input's must not be written */
    int64_t batch_stride; /* elements from one instance to the next; 0 for an input that they all share */
} arr_foreign_array;

/* Tuples are flattened. The outputs are allocated, and the function must fill them. */
typedef struct arr_foreign_call {
    arr_context *context;
    void *stream;  /* the CUstream to put the work on, whose CUDA context is current; NULL on the CPU */
    int64_t batch; /* instances, at least 1 */
    int input_count, output_count;
    const arr_foreign_array *inputs, *outputs;
} arr_foreign_call;

/* Tells whether it succeeded. It need not wait for the stream, and must not run a program on the context. */
typedef bool arr_foreign_function(const arr_foreign_call *call, void *env);

typedef struct arr_foreign {
    const char *name;
    arr_foreign_function *cpu, *cuda; /* either may be NULL */
    bool batched; /* they take all the instances in a lambda at once; if not, `batch` is always 1 */
    void *env;
    void (*release)(void *env); /* or NULL; called once the context, its programs and its arrays are freed */
} arr_foreign;

/* Serves the programs that are compiled from now on. A name can be registered once on a context. */
ARR_API bool arr_foreign_register(arr_context *context, const arr_foreign *foreign);

/* Says why a call failed, and gives false: `return arr_foreign_fail(call, "...")`. */
ARR_API bool arr_foreign_fail(const arr_foreign_call *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Loads a shared library, for good, and calls its arr_plugin. */
ARR_API bool arr_plugin_load(arr_context *context, const char *path);

/* What a plug-in defines. It registers its functions, and tells whether it could. */
ARR_API bool arr_plugin(arr_context *context);

#ifdef __cplusplus
}
#endif

#endif
