/* Scans that count flags to pack what those keep. */
#pragma once

#include "compiler/codegen/emitter.h"

bool launch_filter(Emitter *e, Node *extent); /* if the task is one, along that extent */
