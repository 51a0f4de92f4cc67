/* Rows that stay on chip between their folds and the map behind those; see analysis/panels.h. */
#pragma once

#include "compiler/codegen/emitter.h"

const char *walk_panels(Emitter *e); /* gives how, for the explanation */
