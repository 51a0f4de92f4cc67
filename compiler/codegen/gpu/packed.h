/* Arithmetic on four bytes at once, in a u32. A bool is a byte of 0 or 1. */
#pragma once

#include "compiler/codegen/gen.h"
#include "compiler/ir/ir.h"

enum { PACK = 4 };

static inline bool is_byte(const Node *node) { return node->is.type == ARR_U8 || node->is.type == ARR_BOOL; }

bool has_packed_form(const Node *op);
Val packed_op(Gen *g, const Node *op, const Val *in);

Val packed_copies(Gen *g, Val value);
Val packed_truth(Gen *g, Val word); /* 1 for each byte that is not 0 */

/* The four bytes from the `skipped`th of `first` on. */
Val packed_from(Gen *g, Val first, Val second, int skipped);
