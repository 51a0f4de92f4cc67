/* Host kernels, from the object code that the compiler made of them. */
#pragma once

#include "runtime/plan.h"

/* Maps the plan's `binary` into the process as its `code`, and gives each kernel its `host`. */
bool object_load(Plan *plan, Error *error);

void *object_symbol(const Plan *plan, const char *name); /* what the loaded code exports, or NULL */
