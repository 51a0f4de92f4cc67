/* Holds back the launches of a loop, and sends a batch that repeats an earlier one as a graph. */
#pragma once

#include "runtime/cuda/gpu.h"

typedef struct Replay Replay;

/* As `DeviceOps.replay`. The first call makes `*replay`. */
bool replay_turn(Gpu *gpu, Replay **replay, int batch);
void replay_free(Gpu *gpu, Replay *replay); /* NULL is fine */

/* Only while `gpu->holding`. */
bool replay_launch(Gpu *gpu, CUfunction function, const Kernel *kernel, int64_t blocks, void **operands);
bool replay_zero(Gpu *gpu, void *address, size_t bytes);

bool replay_flush(Gpu *gpu); /* must come before any other work on the stream */
