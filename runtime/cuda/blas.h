/* Products on cuBLAS, as a Vendor has them. */
#pragma once

#include "runtime/foreign/foreign.h"

bool cuda_multiply(Pool *pool, void **blas, const Product *product);
void cuda_free_blas(void *blas);
extern SharedLibrary cublas;
