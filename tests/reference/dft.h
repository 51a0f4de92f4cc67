/* Unscaled Fourier transforms, plainly, for the interpreter and for the stand-in for cuFFT. */
#pragma once

#include "runtime/foreign/routine.h"

/* Of `batch` row-major arrays, in the precision of the real type `part`. No length is 0. */
void dft(Routine routine, Type part, int64_t batch, int rank, const int64_t *lengths, void *to,
         const void *from);
