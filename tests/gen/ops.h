/* Every operation on every type that it takes. */
#pragma once

#include "tests/gen/rig.h"

/* Writes a kernel for each operand type, which applies all of its operations. */
void ops_write_kernels(Rig *rig);

/* Runs those on edge cases and random values, and compares each result with scalar_apply's. */
void ops_check_kernels(Rig *rig);
