/* What this machine's CPU can run. */
#pragma once

#include "runtime/pack.h"

int cpu_level(void);            /* the highest of a Target's levels, or 0 if it is no x86-64 */
void pack_cpu_model(Packer *p); /* all that code for this very CPU depends on */
