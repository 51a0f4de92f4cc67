/* Scales of colour in which equal steps look equal. */
#pragma once

#include "frontend/formats/format.h"

#define PALETTE_NAMES "ocean", "fire", "gray", "balance"

enum { SHADES = 256 };

typedef struct Shades {
    uint8_t colours[SHADES][3]; /* in sRGB */
    bool centred;               /* zero belongs in the middle */
} Shades;

const Palette *palette_named(const char *name); /* or NULL */
Shades palette_shades(const Palette *palette);
