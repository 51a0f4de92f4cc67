/* Host kernels, from the object code that the compiler made of them. */
#pragma once

#include "runtime/plan.h"

typedef struct Object Object;

/* Maps each unit's `binary` into the process, and gives each kernel its `host`. plan_free undoes it. */
bool object_load(Plan *plan, Error *error);
void object_unload(const Object *object); /* NULL is fine */

void *object_symbol(const Object *object, const char *name); /* NULL if it has none such */
