/* Reads and writes .wav files, through libsndfile. */
#include "frontend/formats/format.h"

#include <math.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>

/* ---- A stream, as libsndfile sees it */

static sf_count_t stream_tell(void *file) { return ftello(file); }
static sf_count_t stream_read(void *to, sf_count_t size, void *file) { return fread(to, 1, size, file); }
static sf_count_t stream_write(const void *from, sf_count_t size, void *file) {
    return fwrite(from, 1, size, file);
}

static sf_count_t stream_seek(sf_count_t offset, int whence, void *file) {
    return fseeko(file, offset, whence) == 0 ? ftello(file) : -1;
}

static sf_count_t stream_size(void *file) {
    sf_count_t here = stream_tell(file), size = stream_seek(0, SEEK_END, file);
    stream_seek(here, SEEK_SET, file);
    return size;
}

static SNDFILE *open_sound(FILE *file, int mode, SF_INFO *info, Error *error) {
    SF_VIRTUAL_IO io = {stream_size, stream_seek, stream_read, stream_write, stream_tell};
    SNDFILE *sound = sf_open_virtual(&io, mode, info, file);
    if (!sound) error_set(error, NOWHERE, "%s", sf_strerror(NULL));
    return sound;
}

/* ---- Reading */

/* libsndfile reads what there is of a file that lost its end. A recorder that cannot go back to write the
 * length leaves one near 2^31 or 2^32, which promises nothing. */
static bool is_cut_short(SNDFILE *sound, FILE *file) {
    SF_CHUNK_INFO chunk = {.id = "data", .id_size = 4};
    SF_CHUNK_ITERATOR *found = sf_get_chunk_iterator(sound, &chunk);
    if (!found || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR || sf_seek(sound, 0, SEEK_SET) != 0)
        return false;
    return chunk.datalen < 0x7fff0000 && chunk.datalen > stream_size(file) - stream_tell(file);
}

static bool read_frames(SNDFILE *sound, const SF_INFO *info, Wanted wanted, Tensor *out, Error *error) {
    bool single = !wanted.typed || wanted.type == ARR_F32;
    bool has_axis = info->channels > 1 || (wanted.typed && wanted.rank == 2);
    void *data = calloc((size_t)info->frames + 1, info->channels * (single ? sizeof(float) : sizeof(double)));
    if (!data) return error_set(error, NOWHERE, "out of memory");
    *out = (Tensor){single ? ARR_F32 : ARR_F64, 1 + has_axis, {info->frames, info->channels}, data};
    sf_command(sound, SFC_SET_NORM_DOUBLE, NULL, is_inexact(wanted.type));
    sf_count_t got =
        single ? sf_readf_float(sound, data, info->frames) : sf_readf_double(sound, data, info->frames);
    return got == info->frames || error_set(error, NOWHERE, "the file is cut short");
}

bool sound_read(const Source *file, Wanted wanted, Decoded *out, Error *error) {
    *out = (Decoded){0};
    if (file->size < 12 || memcmp(file->text + 8, "WAVE", 4) != 0)
        return error_set(error, NOWHERE, "it is not a WAV file");
    FILE *stream = fmemopen((void *)file->text, file->size, "rb");
    if (!stream) return error_set(error, NOWHERE, "out of memory");
    SF_INFO info = {0};
    SNDFILE *sound = open_sound(stream, SFM_READ, &info, error);
    if (sound && is_cut_short(sound, stream)) error_set(error, NOWHERE, "the file is cut short");
    if (!error->failed) read_frames(sound, &info, wanted, &out->tensor, error);
    out->rate = info.samplerate;
    if (sound) sf_close(sound);
    fclose(stream);
    return !error->failed;
}

/* ---- Writing, always as 16 bits */

enum { MOST_CHANNELS = 64, BATCH_FRAMES = 256 };

static bool check_sound(const Tensor *sound, Error *error) {
    if (sound->rank < 1 || sound->rank > 2 ||
        (sound->rank == 2 && (!sound->shape[1] || sound->shape[1] > MOST_CHANNELS)))
        return error_set(
            error, NOWHERE,
            "a sound has the shape [frames], or [frames, channels] with 1 to %d channels, not %s",
            MOST_CHANNELS, tensor_shape(sound).text);
    if (tensor_size(sound) > INT32_MAX - BUFSIZ)
        return error_set(error, NOWHERE, "a WAV file holds at most 4 GB");
    Span span = tensor_span(sound);
    if (span.has_nan || span.has_infinity)
        return error_set(error, NOWHERE, "a sample is %s", span.has_nan ? "NaN" : "infinite");
    bool floats = is_inexact(sound->type);
    double top = floats ? 1 + 1.0 / INT16_MAX : INT16_MAX;
    return (span.low >= -top - !floats && span.high <= top) ||
           error_set(error, NOWHERE,
                     "the values run from %Lg to %Lg, and a sample from %s; scale them, as in %s", span.low,
                     span.high, floats ? "-1 to 1" : "-32768 to 32767", "x / max(abs(x))");
}

static bool write_frames(FILE *file, const Tensor *sound, int rate, Error *error) {
    SF_INFO info = {.samplerate = rate,
                    .channels = sound->rank == 2 ? (int)sound->shape[1] : 1,
                    .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    SNDFILE *out = open_sound(file, SFM_WRITE, &info, error);
    if (!out) return false;
    double scale = is_inexact(sound->type) ? -INT16_MIN : 1;
    short batch[BATCH_FRAMES * MOST_CHANNELS];
    for (int64_t done = 0, size = tensor_size(sound); done < size;) {
        int count = 0;
        for (; count < BATCH_FRAMES * info.channels && done < size; done++)
            batch[count++] =
                (short)lrint(fmax(fmin((double)tensor_get(sound, done).real * scale, INT16_MAX), INT16_MIN));
        sf_write_short(out, batch, count);
    }
    sf_close(out);
    return true;
}

/* libsndfile goes back to finish the header, which a pipe would not let it do. */
bool sound_write(FILE *file, const Tensor *sound, int rate, Error *error) {
    if (!check_sound(sound, error)) return false;
    size_t room = (size_t)tensor_size(sound) * sizeof(short) + BUFSIZ;
    char *bytes = malloc(room);
    FILE *draft = bytes ? fmemopen(bytes, room, "w+b") : NULL;
    bool ok = draft ? write_frames(draft, sound, rate, error) : error_set(error, NOWHERE, "out of memory");
    if (ok) fwrite(bytes, 1, stream_size(draft), file);
    if (draft) fclose(draft);
    free(bytes);
    return ok;
}
