/* The little that a plan does for itself. */
#include "runtime/plan.h"

void plan_free(Plan *plan) {
    if (!plan) return;
    if (plan->free_code) plan->free_code(plan->code);
    Arena arena = plan->arena; /* the plan lives in it */
    arena_free(&arena);
}

Scalar argument_property(const Argument *argument, Property property, int axis) {
    switch (property) {
    case PROPERTY_VALUE: return argument->value;
    case PROPERTY_EXTENT: return (Scalar){{(uint64_t)argument->extents[axis]}};
    case PROPERTY_STRIDE: return (Scalar){{(uint64_t)argument->strides[axis]}};
    case PROPERTY_DENSE: return (Scalar){{argument->dense}};
    }
    __builtin_unreachable();
}
