/* arr's contexts and arrays. Include <arr/arr.h>, which has the rest. */
#ifndef ARR_RUNTIME_H
#define ARR_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ARR_API __attribute__((visibility("default")))
#define ARR_MAX_RANK 8

/* Element types. A bool is one byte, 0 or 1; a complex number is its real part, then its imaginary part. */
typedef enum arr_type {
    ARR_BOOL,
    ARR_I8,
    ARR_I16,
    ARR_I32,
    ARR_I64,
    ARR_U8,
    ARR_U16,
    ARR_U32,
    ARR_U64,
    ARR_F16,
    ARR_BF16,
    ARR_F32,
    ARR_F64,
    ARR_C64,
    ARR_C128
} arr_type;

/* The type's name in the language, such as "f32", and the bytes in one element. */
ARR_API const char *arr_type_name(arr_type type);
ARR_API size_t arr_type_size(arr_type type);

/* ---- Contexts: a device, a stream on it and a memory pool.
 *
 * Threads may share a context, and its modules, programs, arrays and events; their calls then take turns. For
 * work side by side, give each thread a context. What a call lends, such as a listing or a profile, lasts
 * only until any thread makes such a call again. Nothing may be freed while another thread uses it, one
 * thread builds a graph at a time, and foreign functions are registered before their context is shared. A
 * thread that compiles needs up to 2 MiB of stack. */

typedef struct arr_context arr_context;

/* Opens the first of the devices that can be opened. They are named as in <arr/devices.h>: "auto", "cpu",
 * "cuda", "cuda:N" or a list. NULL is the thread's default, which is usually $ARR_DEVICE, or else the best
 * GPU, or else the CPU. Gives NULL on failure, and arr_error(NULL) then says why. */
ARR_API arr_context *arr_context_new(const char *devices);

/* Programs and arrays keep their context alive, so they may be freed in any order. */
ARR_API void arr_context_free(arr_context *context);

/* Why this thread's last call on the context failed, as "file:line:column: error: message" with the line and
 * a caret, and the message alone. They are NULL if that call succeeded. They last until the thread calls on
 * the context again, or fails on another. */
ARR_API const char *arr_error(const arr_context *context);
ARR_API const char *arr_error_message(const arr_context *context);

/* Waits for all the work on the context's stream, and fails if an asynchronous run has. */
ARR_API bool arr_wait(arr_context *context);

/* Makes the context's runs fail, from the one under way until arr_resume. Loops stop on the host and on the
 * device; a kernel or a library call that is sure to end is first let to. Any thread or signal handler may
 * call these two at any time. */
ARR_API void arr_cancel(arr_context *context);
ARR_API void arr_resume(arr_context *context);

/* ---- Arrays */

typedef struct arr_array arr_array;
typedef enum arr_memory { ARR_HOST, ARR_DEVICE } arr_memory;

/* An array that owns a copy of the row-major `data` on the context's device; NULL `data` gives zeros. */
ARR_API arr_array *arr_array_new(arr_context *context, arr_type type, int rank, const int64_t *shape,
                                 const void *data);

/* An array over the caller's memory, which must outlive it and any run that was given it. A run never writes
 * to its arguments. `strides` count elements and may be negative; NULL means row-major. On a GPU, host memory
 * is uploaded by each run that is given it. */
ARR_API arr_array *arr_array_wrap(arr_context *context, arr_type type, int rank, const int64_t *shape,
                                  const int64_t *strides, const void *data, arr_memory memory);
ARR_API void arr_array_free(arr_array *array);

/* Has a single i64, f64 or c128 act as an untyped number, such as `2.5`, in a parameter that has no type. */
ARR_API void arr_array_set_untyped(arr_array *array);

/* NULL, as a failed run leaves its results, has the rank -1 and no elements. */
ARR_API arr_type arr_array_type(const arr_array *array);
ARR_API int arr_array_rank(const arr_array *array);
ARR_API const int64_t *arr_array_shape(const arr_array *array);
ARR_API int64_t arr_array_size(const arr_array *array); /* in elements */

/* The address of the first element, and the memory that it is in. Results are row-major, and are complete
 * once the stream has caught up: see arr_wait. Single numbers may be in host memory on any device. */
ARR_API const void *arr_array_data(const arr_array *array);
ARR_API arr_memory arr_array_memory(const arr_array *array);

/* Waits for the array, and copies its elements to host memory in row-major order. */
ARR_API bool arr_array_read(const arr_array *array, void *out);

#ifdef __cplusplus
}
#endif

#endif
