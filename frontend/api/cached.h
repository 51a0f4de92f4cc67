/* The way from a graph to code that can run. */
#pragma once

#include "compiler/pipeline.h"
#include "runtime/executor.h"

/* For the options' arguments. Gives NULL, and the reason in the context's error, on failure. */
Executable *cached_executable(arr_context *context, const Function *function, const CompileOptions *options);
