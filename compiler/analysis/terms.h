/* Sums and multiples as the program wrote them, before halves were widened and complex numbers taken apart.
 */
#pragma once

#include "compiler/ir/ir.h"

typedef struct Term {
    Type type;
    Node *real, *imaginary; /* the second is NULL unless the type is complex */
    bool shared;            /* something else needs it, or a value on the way down to it */
} Term;

Term term_of(Node *node);

/* `users` counts each node's, by id. */
bool term_as_sum(const int *users, Term sum, Term parts[2], bool *subtracts);

/* The factor has no axes. It is real or complex, and for halves is widened. */
bool term_as_multiple(const int *users, Term multiple, Term *value, Term *factor);
