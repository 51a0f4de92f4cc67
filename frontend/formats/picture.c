/* Reads and writes .png files, through libpng. */
#include "frontend/formats/palette.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

static void on_error(png_structp png, const char *message) {
    error_throw(png_get_error_ptr(png), NOWHERE, "%s", message);
}

static void on_warning(png_structp, const char *) {}

static void *pixels_of(png_structp png, size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) png_error(png, "out of memory");
    return memory;
}

static void use_native_order(png_structp png) {
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) png_set_swap(png);
}

/* ---- Reading */

typedef struct Reading {
    Source rest;
    Wanted wanted;
    Tensor *image;
    png_structp png;
    png_infop info;
} Reading;

static void read_bytes(png_structp png, png_bytep to, size_t size) {
    Source *rest = png_get_io_ptr(png);
    if (size > rest->size) png_error(png, "the file is cut short");
    memcpy(to, rest->text, size);
    rest->text += size, rest->size -= size;
}

/* Asks for a whole sample for each channel. Gives the value of the brightest. */
static int unpack_samples(png_structp png, png_infop info) {
    int depth = png_get_bit_depth(png, info);
    bool indexed = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    if (indexed) png_set_palette_to_rgb(png);
    png_set_packing(png);
    use_native_order(png);
    return indexed ? UINT8_MAX : (1 << depth) - 1;
}

static void scale_to_floats(Reading *r, int brightest) {
    Tensor stored = *r->image;
    bool single = r->wanted.type == ARR_F32;
    int64_t count = tensor_size(&stored);
    void *floats = pixels_of(r->png, count, single ? sizeof(float) : sizeof(double));
    for (int64_t i = 0; i < count; i++) {
        double value = (double)tensor_get(&stored, i).real / brightest;
        if (single)
            ((float *)floats)[i] = (float)value;
        else
            ((double *)floats)[i] = value;
    }
    free((void *)stored.data);
    r->image->type = single ? ARR_F32 : ARR_F64, r->image->data = floats;
}

static void read_image(void *env) {
    enum { SIGNATURE = 8, BEST_RATIO = 1032 * 8 }; /* of pixels to the bytes that they can be packed in */
    Reading *r = env;
    size_t bytes = r->rest.size;
    if (bytes < SIGNATURE || png_sig_cmp((png_const_bytep)r->rest.text, 0, SIGNATURE) != 0)
        png_error(r->png, "it is not a PNG file");
    png_set_read_fn(r->png, &r->rest, read_bytes);
    png_set_user_limits(r->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(r->png, r->info);
    int64_t height = png_get_image_height(r->png, r->info), width = png_get_image_width(r->png, r->info);
    if ((size_t)(height * width / BEST_RATIO) > bytes) png_error(r->png, "the file is cut short");
    int brightest = unpack_samples(r->png, r->info), passes = png_set_interlace_handling(r->png);
    png_read_update_info(r->png, r->info);

    int channels = png_get_channels(r->png, r->info);
    size_t row = png_get_rowbytes(r->png, r->info);
    png_bytep pixels = pixels_of(r->png, height, row);
    bool has_axis = channels > 1 || (r->wanted.typed && r->wanted.rank == 3);
    *r->image =
        (Tensor){brightest > UINT8_MAX ? ARR_U16 : ARR_U8, 2 + has_axis, {height, width, channels}, pixels};
    for (int64_t y = 0; y < passes * height; y++) png_read_row(r->png, pixels + y % height * row, NULL);
    png_read_end(r->png, NULL);
    if (r->wanted.typed && (is_inexact(r->wanted.type) || r->wanted.type == ARR_BOOL))
        scale_to_floats(r, brightest);
}

bool picture_read(const Source *file, Wanted wanted, Decoded *out, Error *error) {
    *out = (Decoded){0};
    Reading r = {*file, wanted, &out->tensor};
    r.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    r.info = png_create_info_struct(r.png);
    bool ok = r.info ? error_catch(error, read_image, &r) : error_set(error, NOWHERE, "out of memory");
    png_destroy_read_struct(&r.png, &r.info, NULL);
    return ok;
}

/* ---- Writing */

typedef struct Writing {
    FILE *file;
    const Tensor *image;
    const Palette *palette;
    Span span;
    int channels, depth;
    Shades shades;
    png_structp png;
    png_infop info;
    png_bytep row;
} Writing;

/* NaN is clear. A constant image takes the middle colour, and infinities the ends. */
static void paint(const Writing *w, int64_t index, png_bytep pixel) {
    long double value = tensor_get(w->image, index).real, low = w->span.low, high = w->span.high;
    if (w->shades.centred) high = fmaxl(high, -low), low = -high;
    memset(pixel, 0, w->channels);
    if (isnan(value)) return;
    double place = isinf(value) ? value > 0 : high > low ? (double)((value - low) / (high - low)) : 0.5;
    memset(pixel, UINT8_MAX, w->channels);
    memcpy(pixel, w->shades.colours[(int)(place * (SHADES - 1) + 0.5)], 3);
}

static void fill_row(const Writing *w, int64_t y) {
    int64_t width = w->image->shape[1], samples = width * w->channels;
    for (int64_t x = 0; w->palette && x < width; x++) paint(w, y * width + x, w->row + x * w->channels);
    double scale = is_inexact(w->image->type) || w->image->type == ARR_BOOL ? UINT8_MAX : 1;
    for (int64_t k = 0; !w->palette && k < samples; k++) {
        int sample = (int)((double)tensor_get(w->image, y * samples + k).real * scale + 0.5);
        if (w->depth == 8)
            w->row[k] = (uint8_t)sample;
        else
            ((uint16_t *)w->row)[k] = (uint16_t)sample;
    }
}

static void write_bytes(png_structp png, png_bytep from, size_t size) {
    fwrite(from, 1, size, png_get_io_ptr(png));
}

static void write_image(void *env) {
    static const int kinds[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    Writing *w = env;
    int64_t height = w->image->shape[0], width = w->image->shape[1];
    if (height > PNG_UINT_31_MAX || width > PNG_UINT_31_MAX) png_error(w->png, "the picture is too large");
    png_set_write_fn(w->png, w->file, write_bytes, NULL);
    png_set_user_limits(w->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(w->png, w->info, width, height, w->depth, kinds[w->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(w->png, 3); /* twice the speed of the default, for a little more size */
    png_write_info(w->png, w->info);
    use_native_order(w->png);
    w->row = pixels_of(w->png, width * w->channels, w->depth / 8);
    for (int64_t y = 0; y < height; y++) fill_row(w, y), png_write_row(w->png, w->row);
    png_write_end(w->png, NULL);
}

/* A float may be out by less than rounding hides. */
static bool check_range(arr_type type, Span span, Error *error) {
    double slack = 0.499 / UINT8_MAX, top = is_inexact(type) ? 1 : UINT16_MAX;
    if (span.has_nan || span.has_infinity)
        return error_set(error, NOWHERE, "a pixel is %s; --colormap can show that",
                         span.has_nan ? "NaN" : "infinite");
    return (span.low >= -slack && span.high <= top + slack) ||
           error_set(
               error, NOWHERE,
               "the values run from %Lg to %Lg, and a pixel from 0 to %g; add --colormap to scale them, or "
               "use clamp(x, 0, %g)",
               span.low, span.high, top, top);
}

bool picture_write(FILE *file, const Tensor *image, const Palette *palette, Error *error) {
    int64_t channels = image->rank == 3 ? image->shape[2] : 1;
    if (image->rank < 2 || image->rank > 3 || channels > 4 || !tensor_size(image))
        return error_set(error, NOWHERE,
                         "a picture has the shape [h, w], or [h, w, channels] with 1 to 4 channels, not %s",
                         tensor_shape(image).text);
    if (palette && channels > 1)
        return error_set(error, NOWHERE, "--colormap needs the shape [h, w], not %s",
                         tensor_shape(image).text);
    Writing w = {file, image, palette, tensor_span(image), (int)channels, 8};
    if (palette)
        w.shades = palette_shades(palette), w.channels = 3 + w.span.has_nan;
    else if (!check_range(image->type, w.span, error))
        return false;
    else if (image->type == ARR_U16 || w.span.high > UINT8_MAX)
        w.depth = 16;
    w.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    w.info = png_create_info_struct(w.png);
    bool ok = w.info ? error_catch(error, write_image, &w) : error_set(error, NOWHERE, "out of memory");
    png_destroy_write_struct(&w.png, &w.info);
    free(w.row);
    return ok;
}
