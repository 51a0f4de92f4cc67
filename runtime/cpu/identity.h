/* What this machine's CPU can run. */
#pragma once

#include "runtime/pack.h"

/* The highest of a Target's levels that a built library has code for. */
#ifdef __x86_64__
enum { BEST_LEVEL = 3 };
#else
enum { BEST_LEVEL = 1 };
#endif

int cpu_level(void);            /* 1, or that */
void pack_cpu_model(Packer *p); /* all that code for this very CPU depends on */
