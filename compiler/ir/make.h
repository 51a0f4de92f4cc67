/* What the constructors share. */
#pragma once

#include "compiler/ir/ir.h"

/* The one node with these attributes and operands, with no simplification. */
Node *ir_make(Graph *g, Attributes is, Node *const *in, int count);

/* Attributes whose `data` is the graph's one copy of these bytes. */
Attributes ir_with_data(Graph *g, NodeKind kind, Type type, const void *bytes, size_t size);

/* Throws unless a rule of the graph holds. */
void ir_expect(Graph *g, bool holds, const char *rule);

/* Sets a new node's `low`, `high` and `formula`. */
void ir_measure(Node *node);

/* An i64 sum, difference, negation or multiple in normal form, or NULL if it is not one to normalise. */
Node *ir_linear(Graph *g, Op op, Node *const *in);

bool ir_below(Node *a, Node *b); /* as ir_at_most, for a < b */
