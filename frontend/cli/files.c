/* Chooses a file's format by its extension, and joins tables, pictures and sounds to arguments and results.
 */
#include "frontend/cli/cli.h"
#include "frontend/formats/palette.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_RATE = 44100 };

typedef struct Format {
    const char *extension;
    Reader *read;
    enum { TABLE, PICTURE, SOUND } kind;
    char separator; /* of a table that is written */
} Format;

static const Format formats[] = {
    {".csv", csv_read, TABLE, ','}, {".tsv", tsv_read, TABLE, '\t'}, {".txt", csv_read, TABLE, ' '},
    {".dat", csv_read, TABLE, ' '}, {".png", picture_read, PICTURE}, {".wav", sound_read, SOUND},
};

const Format *find_format(const char *path) {
    const char *extension = file_extension(path);
    for (size_t i = 0; extension && i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(extension, formats[i].extension) == 0) return &formats[i];
    return NULL;
}

/* ---- Arguments */

static void check_rank(const char *path, const Format *format, const arr_parameter *parameter,
                       const Tensor *got) {
    static const char *const advice[] = {
        [TABLE] = "a table has the shape [rows, columns]",
        [PICTURE] = "to take grey and colour pictures alike, declare [h, w, channels]",
        [SOUND] = "to take mono and stereo sounds alike, declare [frames, channels]"};
    if (parameter->typed && parameter->rank != got->rank)
        fail(EXIT_ERROR, "%s has the shape %s, but the type of '%s' has rank %d; %s", path,
             tensor_shape(got).text, parameter->name, parameter->rank, advice[format->kind]);
}

const char *decode_file(Call *call, const char *path, const arr_parameter *parameter, Npy *file) {
    const Format *format = find_format(path);
    Npy bytes;
    const char *problem = npy_open_raw(&bytes, path, ARR_U8);
    if (problem || !bytes.mapped) return problem ? problem : "the file is empty";
    Source source = {path, bytes.data, bytes.mapped};
    Decoded decoded;
    Error error = {0};
    bool ok =
        format->read(&source, (Wanted){parameter->typed, parameter->type, parameter->rank}, &decoded, &error);
    npy_adopt(file, &decoded.tensor);
    if (!ok && !error.loc.source) fail(EXIT_ERROR, "cannot read %s: %s", path, error.message);
    if (!ok) {
        char text[4096];
        error_format(&error, text, sizeof text);
        fail_with(text);
    }
    npy_close(&bytes);
    check_rank(path, format, parameter, &decoded.tensor);
    if (decoded.rate) call->rate = call->rate && call->rate != decoded.rate ? -1 : decoded.rate;
    return NULL;
}

/* ---- Results. A table is written as it comes; the others are gathered first. */

static bool begin_encoded(arr_type type, int rank, const int64_t *shape, void *env) {
    Destination *to = env;
    Encoding *e = &to->encoding;
    to->tensor = (Tensor){type, rank};
    for (int k = 0; k < rank; k++) to->tensor.shape[k] = shape[k];
    if (is_complex(type))
        fail(EXIT_ERROR,
             "cannot write %s: it cannot hold the type %s; take abs, real or imag, or write a .npy file",
             to->path, arr_type_name(type));
    if (e->format->kind == TABLE && rank > 2)
        fail(EXIT_ERROR,
             "cannot write %s: a table has a shape of rank 2 at most, not %d; reshape it, or write a .npy "
             "file",
             to->path, rank);
    return e->format->kind == TABLE || (e->gatherer = open_memstream(&e->gathered, &e->bytes));
}

static bool write_encoded(const void *data, size_t bytes, void *env) {
    Destination *to = env;
    Encoding *e = &to->encoding;
    if (e->gatherer) return fwrite(data, 1, bytes, e->gatherer) == bytes;
    size_t size = arr_type_size(to->tensor.type);
    Tensor elements = {to->tensor.type, 1, {(int64_t)(bytes / size)}, data};
    table_write(to->output.file, &elements, (int64_t)(e->bytes / size),
                to->tensor.rank == 2 ? to->tensor.shape[1] : 1, e->format->separator);
    e->bytes += bytes;
    return !ferror(to->output.file);
}

static bool end_encoded(int64_t length, void *env) {
    Destination *to = env;
    Encoding *e = &to->encoding;
    if (e->gatherer) {
        if (fclose(e->gatherer) != 0) return false;
        to->tensor.shape[0] = length, to->tensor.data = e->gathered;
        Error error = {0};
        if (!(e->format->kind == PICTURE ? picture_write(to->output.file, &to->tensor, e->palette, &error)
                                         : sound_write(to->output.file, &to->tensor, e->rate, &error)))
            fail(EXIT_ERROR, "cannot write %s: %s", to->path, error.message);
        free(e->gathered);
    }
    return !ferror(to->output.file) && fflush(to->output.file) == 0;
}

arr_sink encoding_sink(Destination *to, const Options *options, const Call *call) {
    const Format *format = find_format(to->path);
    int rate = options->rate ? options->rate : call->rate ? call->rate : USUAL_RATE;
    if (format->kind == SOUND && rate < 0)
        fail(EXIT_ERROR, "the sounds that were read differ in rate; give that of %s with --rate", to->path);
    to->encoding = (Encoding){format, options->colormap ? palette_named(options->colormap) : NULL, rate};
    return (arr_sink){to->path, begin_encoded, write_encoded, end_encoded, to};
}

void check_encodings(const Options *options) {
    int kinds = 0;
    for (int i = 0; i < options->outputs.count; i++) {
        const Format *format = find_format(options->outputs.items[i]);
        if (format) kinds |= 1 << format->kind;
    }
    if (options->colormap && !(kinds >> PICTURE & 1))
        fail(EXIT_USAGE, "--colormap needs a picture to write: -o NAME.png");
    if (options->rate && !(kinds >> SOUND & 1))
        fail(EXIT_USAGE, "--rate needs a sound to write: -o NAME.wav");
}
