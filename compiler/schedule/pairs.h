/* Folds over all pairs: those whose last axis, or last two, only combine operands that lack one of them. */
#pragma once

#include "compiler/schedule/schedule.h"

/* The indices that lie between a fold and some node under it. */
typedef struct Path {
    const struct Path *outer;
    const Node *index;
    Axes rows, columns, depth; /* those of the node's axes that move with each of the fold's */
} Path;

/* It varies along the fold's own axis, and with its rows or its columns, or with neither. */
typedef struct PairOperand {
    Node *node;
    const Path *path;
} PairOperand;

typedef struct Pairs {
    const Node *fold;
    Node *rows, *columns; /* iotas; it may have only columns */
    LIST(PairOperand) operands;
    int work; /* on those, for each pair */
} Pairs;

/* NULL unless it is such a fold, with enough pairs to repay tiles. */
const Pairs *pairs_of(Schedule *s, const Node *fold);
