/* How long a loop can last. */
#pragma once

#include "compiler/compilation.h"

/* Whether a counter surely ends the loop within about a million turns. A kernel that runs any other loop must
 * look out for being cancelled. */
bool loop_is_brief(Compilation *c, const Node *loop);

Node *limit_of_turns(const Node *loop); /* at which a counter ends it; or NULL */
