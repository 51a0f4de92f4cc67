/* The reference interpreter, from source text. These calls throw on the arena's error, and give values that
 * live in the arena. */
#pragma once

#include "frontend/elaborate/elaborate.h"
#include "tests/reference/reference.h"

/* Parameters past the last argument take their defaults. */
Tensors reference_call(Arena *arena, const Entry *entry, Tensors arguments);

/* As arr_evaluate. */
Tensor reference_evaluate(Arena *arena, const char *text, const arr_parameter *parameter);

/* As entry_find; the module may be the NULL of a failed parse. */
const Entry *reference_entry(Arena *arena, const Module *module, const char *name);
