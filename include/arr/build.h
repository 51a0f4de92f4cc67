/* Compiling ahead of time. Include <arr/arr.h>, which has the rest. */
#ifndef ARR_BUILD_H
#define ARR_BUILD_H

#include <arr/program.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arguments that a function is to be fast for: one for each of its typed parameters, as arr_run takes them.
 */
typedef struct arr_example {
    const char *function;
    arr_array *const *arguments;
    int count;
} arr_example;

/* Writes the module's typed functions as a shared library at `path`, which ends in libNAME.so, and NAME.h
 * beside it. It runs the C compiler, $CC or cc, to link them. `architecture` is the GPU to tune for, such as
 * "sm_90"; or "cpu", to leave GPUs out; or NULL, for the context's GPU or else sm_90. */
ARR_API bool arr_build(arr_module *module, const char *path, const char *architecture,
                       const arr_example *examples, int example_count);

#ifdef __cplusplus
}
#endif

#endif
