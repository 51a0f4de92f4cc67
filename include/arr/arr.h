/* arr: array programs, compiled for the GPU and the CPU. */
#ifndef ARR_ARR_H
#define ARR_ARR_H

#include <arr/build.h>
#include <arr/cuda.h>
#include <arr/devices.h>
#include <arr/foreign.h>
#include <arr/graph.h>
#include <arr/program.h>
#include <arr/ranks.h>
#include <arr/runtime.h>
#include <arr/sequences.h>
#include <arr/stream.h>

#endif
