/* What to write instead of what Python and NumPy have. */
#pragma once

#include "runtime/base/arena.h"

/* These give advice to append to a message, or NULL. */
const char *advice_on_name(Arena *arena, const char *name);
const char *advice_on_keyword(Arena *arena, const char *word);

const char *advice_on_parameter(const char *name); /* its usual name here, or NULL */
bool is_python_module(const char *name);
