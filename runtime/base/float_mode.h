/* A caller's float mode may flush subnormals, round another way or trap, so arr sets it aside while it works.
 */
#pragma once

#include <fenv.h>

static inline femode_t float_mode_set_aside(void) {
    femode_t callers;
    fegetmode(&callers);
    fesetmode(FE_DFL_MODE);
    return callers;
}

static inline void float_mode_restore(femode_t callers) { fesetmode(&callers); }
