/* Chooses a file's format by its extension, and joins the formats to arguments and results. */
#include "frontend/cli/cli.h"
#include "frontend/formats/palette.h"

#include <errno.h>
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
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (has_extension(path, formats[i].extension)) return &formats[i];
    return NULL;
}

/* ---- Arguments */

bool is_known_file(const char *path) { return find_format(path) || has_extension(path, ".npy"); }

static bool complain(Complaint *complaint, const char *verb, const char *path, const char *problem) {
    snprintf(complaint->text, sizeof complaint->text, "error: cannot %s %s: %s", verb, path, problem);
    return false;
}

static bool check_rank(const Format *format, const arr_parameter *parameter, const Tensor *got,
                       Error *error) {
    static const char *const advice[] = {
        [TABLE] = "a table has the shape [rows, columns]",
        [PICTURE] = "to take grey and colour pictures alike, declare [h, w, channels]",
        [SOUND] = "to take mono and stereo sounds alike, declare [frames, channels]"};
    return !parameter->typed || parameter->rank == got->rank ||
           error_set(error, NOWHERE, "it has the shape %s, but the type of '%s' has rank %d; %s",
                     tensor_shape(got).text, parameter->name, parameter->rank, advice[format->kind]);
}

static bool decode(Npy *file, const Source *source, const arr_parameter *parameter, int *rate,
                   Complaint *complaint) {
    const Format *format = find_format(source->name);
    Wanted wanted = {parameter->typed, parameter->type, parameter->rank};
    Decoded decoded;
    Error error = {0};
    bool ok = format->read(source, wanted, &decoded, &error) &&
              check_rank(format, parameter, &decoded.tensor, &error);
    npy_adopt(file, &decoded.tensor);
    if (decoded.rate) *rate = *rate && *rate != decoded.rate ? -1 : decoded.rate;
    if (error.loc.source) error_format(&error, complaint->text, sizeof complaint->text);
    return ok || (!error.loc.source && complain(complaint, "read", source->name, error.message));
}

bool open_file(Npy *file, const char *path, const arr_parameter *parameter, int *rate, Complaint *complaint) {
    *file = (Npy){0};
    if (!find_format(path)) {
        const char *problem =
            is_known_file(path) ? npy_open(file, path) : "unknown format; expected " FORMAT_LIST;
        return !problem || complain(complaint, "read", path, problem);
    }
    Npy bytes;
    const char *problem = npy_open_raw(&bytes, path, ARR_U8);
    if (problem || !bytes.mapped)
        return complain(complaint, "read", path, problem ? problem : "the file is empty");
    bool ok = decode(file, &(Source){path, bytes.data, bytes.mapped}, parameter, rate, complaint);
    npy_close(&bytes);
    return ok;
}

/* ---- Whole arrays */

static bool can_hold(const Format *format, const Tensor *tensor, Error *error) {
    if (is_complex(tensor->type))
        return error_set(error, NOWHERE,
                         "it cannot hold the type %s; take abs, real or imag, or write a .npy file",
                         arr_type_name(tensor->type));
    return format->kind != TABLE || tensor->rank <= 2 ||
           error_set(error, NOWHERE,
                     "a table has a shape of rank 2 at most, not %d; reshape it, or write a .npy file",
                     tensor->rank);
}

static int64_t columns_of(const Tensor *table) { return table->rank == 2 ? table->shape[1] : 1; }

static bool encode(FILE *file, const Tensor *tensor, const Encoding *e, Error *error) {
    if (e->format->kind == PICTURE) return picture_write(file, tensor, e->palette, error);
    if (e->format->kind == SOUND) return sound_write(file, tensor, e->rate, error);
    table_write(file, tensor, 0, columns_of(tensor), e->format->separator);
    return true;
}

static Encoding encoding_of(const char *path, const char *colormap, int rate) {
    return (Encoding){find_format(path), colormap ? palette_named(colormap) : NULL, rate ? rate : USUAL_RATE};
}

bool save_file(const char *path, const Tensor *tensor, const char *colormap, int rate, Complaint *complaint) {
    if (!is_known_file(path))
        return complain(complaint, "write", path, "unknown format; expected " FORMAT_LIST);
    Output output;
    if (!output_open(&output, path)) return complain(complaint, "write", path, strerror(errno));
    Encoding e = encoding_of(path, colormap, rate);
    Error error = {0};
    if (!e.format) {
        npy_write_header(output.file, tensor, 0);
        npy_write_elements(output.file, tensor->type, tensor->data,
                           tensor_size(tensor) * arr_type_size(tensor->type));
    } else if (!can_hold(e.format, tensor, &error) || !encode(output.file, tensor, &e, &error)) {
        output_discard(&output);
        return complain(complaint, "write", path, error.message);
    }
    return output_close(&output) || complain(complaint, "write", path, strerror(errno));
}

/* ---- Results. A table is written as it comes; the others are gathered first. */

static bool begin_encoded(arr_type type, int rank, const int64_t *shape, void *env) {
    Destination *to = env;
    Encoding *e = &to->encoding;
    note_shape(to, type, rank, shape);
    Error error = {0};
    if (!can_hold(e->format, &to->tensor, &error))
        fail(EXIT_ERROR, "cannot write %s: %s", to->path, error.message);
    return e->format->kind == TABLE || (e->gatherer = open_memstream(&e->gathered, &e->bytes));
}

static bool write_encoded(const void *data, size_t bytes, void *env) {
    Destination *to = env;
    Encoding *e = &to->encoding;
    if (e->gatherer) return fwrite(data, 1, bytes, e->gatherer) == bytes;
    size_t size = arr_type_size(to->tensor.type);
    Tensor elements = {to->tensor.type, 1, {(int64_t)(bytes / size)}, data};
    table_write(to->output.file, &elements, (int64_t)(e->bytes / size), columns_of(&to->tensor),
                e->format->separator);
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
        if (!encode(to->output.file, &to->tensor, e, &error))
            fail(EXIT_ERROR, "cannot write %s: %s", to->path, error.message);
        free(e->gathered);
    }
    return !ferror(to->output.file) && fflush(to->output.file) == 0;
}

arr_sink encoding_sink(Destination *to, const Options *options, const Call *call) {
    to->encoding = encoding_of(to->path, options->colormap, options->rate ? options->rate : call->rate);
    if (to->encoding.format->kind == SOUND && to->encoding.rate < 0)
        fail(EXIT_ERROR, "the sounds that were read differ in rate; give that of %s with --rate", to->path);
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
