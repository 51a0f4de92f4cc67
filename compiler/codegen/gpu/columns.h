/* Scans down the columns of a matrix that has too few of them to fill the device. */
#pragma once

#include "compiler/codegen/emitter.h"

void scan_columns(Emitter *e); /* writes and ends this kernel, and two more */
