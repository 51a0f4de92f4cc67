/* Data that is larger than the device's memory. Include <arr/arr.h>, which has the rest. */
#ifndef ARR_SEQUENCES_H
#define ARR_SEQUENCES_H

#include <arr/program.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the context's memory budget, in bytes; 0, as at first, is none. Sequences run in chunks that take at
 * most half of it, but always hold an element. An allocation fails if the context's arrays would then take
 * more than the budget and more than 64 MiB. */
ARR_API void arr_context_set_memory(arr_context *context, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
