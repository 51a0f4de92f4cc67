/* The little that a plan does for itself. */
#include "runtime/plan.h"

#include "runtime/cpu/object.h"

#include <inttypes.h>
#include <stdio.h>

bool site_fail(const Site *site, const int64_t *details, Error *error) {
    char message[sizeof error->message];
    size_t size = 0;
    int used = 0;
    for (const char *c = site->message; *c && size < sizeof message - sizeof "-9223372036854775808"; c++)
        if (used < site->detail_count && c[0] == '{' && c[1] == '}') {
            size += (size_t)snprintf(message + size, sizeof message - size, "%" PRId64, details[used++]);
            c++;
        } else {
            message[size++] = *c;
        }
    return error_set(error, site->loc, "%.*s", (int)size, message);
}

void plan_free(Plan *plan) {
    if (!plan) return;
    EACH (unit, plan->units) object_unload(unit->loaded);
    Arena arena = plan->arena; /* the plan lives in it */
    arena_free(&arena);
}

Scalar argument_property(const Argument *argument, Property property, int axis) {
    switch (property) {
    case PROPERTY_VALUE: return argument->value;
    case PROPERTY_EXTENT: return (Scalar){{(uint64_t)argument->extents[axis]}};
    case PROPERTY_STRIDE: return (Scalar){{(uint64_t)argument->strides[axis]}};
    case PROPERTY_REMOTE: return (Scalar){{argument->remote}};
    case PROPERTY_DENSE: return (Scalar){{argument->dense}};
    }
    unreachable();
}
