/* Each palette is a path through Björn Ottosson's Oklab colour space, with even steps of lightness. */
#include "frontend/formats/palette.h"
#include "runtime/base/arena.h"

#include <math.h>
#include <string.h>

typedef struct Colour {
    double lightness, chroma, hue; /* the hue is in degrees */
} Colour;

enum { STOPS = 5 };

struct Palette {
    Colour stops[STOPS];
    bool centred;
};

static const char *const names[] = {PALETTE_NAMES};
static const Palette palettes[COUNT_OF(names)] = {
    {{{0.26, 0.12, 305}, {0.425, 0.115, 262}, {0.59, 0.118, 200}, {0.755, 0.16, 150}, {0.92, 0.18, 103}}},
    {{{0.16, 0.04, 280}, {0.375, 0.15, 310}, {0.58, 0.19, 375}, {0.78, 0.16, 422}, {0.98, 0.08, 465}}},
    {{{0.138, 0, 0}, {0.353, 0, 0}, {0.569, 0, 0}, {0.784, 0, 0}, {1, 0, 0}}},
    {{{0.4, 0.14, 260}, {0.685, 0.11, 250}, {0.97, 0, 250}, {0.685, 0.13, 35}, {0.4, 0.15, 25}}, true},
};

const Palette *palette_named(const char *name) {
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(names[i], name) == 0) return &palettes[i];
    return NULL;
}

static double between(double a, double b, double part) { return a + (b - a) * part; }

/* A grey has no hue of its own. */
static Colour mix(Colour a, Colour b, double part) {
    return (Colour){between(a.lightness, b.lightness, part), between(a.chroma, b.chroma, part),
                    between(a.chroma ? a.hue : b.hue, b.chroma ? b.hue : a.hue, part)};
}

static uint8_t encode_light(double light) {
    light = fmin(fmax(light, 0), 1);
    return (uint8_t)lround(255 * (light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055));
}

static void to_srgb(Colour colour, uint8_t rgb[3]) {
    double angle = colour.hue * M_PI / 180, a = colour.chroma * cos(angle), b = colour.chroma * sin(angle);
    double l = pow(colour.lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    double m = pow(colour.lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    double s = pow(colour.lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    rgb[0] = encode_light(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s);
    rgb[1] = encode_light(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s);
    rgb[2] = encode_light(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
}

Shades palette_shades(const Palette *palette) {
    Shades shades = {.centred = palette->centred};
    for (int i = 0; i < SHADES; i++) {
        double place = i * (STOPS - 1.0) / (SHADES - 1);
        int stop = i < SHADES - 1 ? (int)place : STOPS - 2;
        to_srgb(mix(palette->stops[stop], palette->stops[stop + 1], place - stop), shades.colours[i]);
    }
    return shades;
}
