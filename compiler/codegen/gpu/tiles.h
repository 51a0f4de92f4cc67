/* Maps that read along another axis than they write. */
#pragma once

#include "compiler/codegen/emitter.h"

/* Writes the traversal; or gives false, having written nothing, if the task does not transpose. */
bool walk_tiles(Emitter *e);
