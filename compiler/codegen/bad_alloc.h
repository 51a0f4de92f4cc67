#pragma once

void throw_bad_alloc_from_now(void);

/* Gives false if LLVM ran out of memory in `body`. Nothing that it made there may then be touched. */
bool catch_bad_alloc(void (*body)(void *), void *env);
