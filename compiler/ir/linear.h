/* What the normal form of index arithmetic shares with interval arithmetic. */
#pragma once

#include "compiler/ir/make.h"

__extension__ typedef __int128 Wide;

typedef struct Range {
    Wide low, high;
} Range;

/* Bounds on an operation's value, were integers not to wrap. */
Range unwrapped_range(const Node *node);
