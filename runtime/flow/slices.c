/* Copies slices of an array in host memory into a row-major chunk.
 *
 * One thread cannot copy, or fault a file's pages in, as fast as the bus takes them, so the work is cut into
 * tiles for several. A tile is some slices by some of their contiguous runs, which keeps both the reads and
 * the writes of a transposition in the cache. */
#include "runtime/flow/flow.h"

#include "runtime/base/jobs.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { TILE_BYTES = 256 << 10, MOST_SIDE = 64, LONG_RUN = 4096, WORTH_THREADS = 1 << 20 };

/* Some of an array's axes. */
typedef struct Lattice {
    int rank;
    int64_t count, extents[ARR_MAX_RANK], strides[ARR_MAX_RANK]; /* the strides are in bytes */
} Lattice;

typedef struct Slicing {
    char *to;
    const char *from;
    Lattice slices, runs;
    int64_t first, rows, run_bytes, side;
    int64_t down, deep; /* counts of tiles: along the rows, and along a run */
} Slicing;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t parts(int64_t count, int64_t size) { return (count + size - 1) / size; }

static Lattice lattice_of(const Argument *layout, unsigned axes) {
    Lattice lattice = {.count = 1};
    for (int k = 0; k < layout->rank; k++) {
        if (!(axes >> k & 1) || layout->extents[k] == 1) continue;
        lattice.count *= lattice.extents[lattice.rank] = layout->extents[k];
        lattice.strides[lattice.rank++] = layout->strides[k] * (int64_t)arr_type_size(layout->type);
    }
    return lattice;
}

int64_t count_slices(const Argument *layout, unsigned axes) { return lattice_of(layout, axes).count; }

static int64_t offset_of(const Lattice *lattice, int64_t place) {
    int64_t offset = 0;
    for (int k = lattice->rank - 1; k > 0; k--) {
        offset += place % lattice->extents[k] * lattice->strides[k];
        place /= lattice->extents[k];
    }
    return offset + place * lattice->strides[0];
}

/* Runs take in the last axes for as long as those are contiguous, and then perhaps the slices too. */
static void lengthen_runs(Slicing *s) {
    Lattice *runs = &s->runs;
    while (runs->rank && runs->strides[runs->rank - 1] == s->run_bytes) {
        s->run_bytes *= runs->extents[--runs->rank];
        runs->count /= runs->extents[runs->rank];
    }
    if (runs->rank || s->slices.rank != 1 || s->slices.strides[0] != s->run_bytes) return;
    s->run_bytes *= s->rows;
    s->rows = 1;
}

/* Only the bus will read the chunk, so it need not be fetched into the cache to be written. */
static void copy_past_cache(char *to, const char *from, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    memcpy(to, from, done = -(uintptr_t)to % sizeof(__m128i));
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}

static inline void copy_runs(char *to, const char *from, const int64_t *offsets, int64_t count,
                             size_t bytes) {
    for (int64_t k = 0; k < count; k++)
        if (bytes < LONG_RUN)
            memcpy(to + (size_t)k * bytes, from + offsets[k], bytes);
        else
            copy_past_cache(to + (size_t)k * bytes, from + offsets[k], bytes);
}

/* A tile that has only part of a run has no other. */
static void copy_tile(void *slicing, int64_t tile) {
    const Slicing *s = slicing;
    int64_t byte = tile % s->deep * TILE_BYTES, row = tile / s->deep % s->down * s->side;
    int64_t run = tile / s->deep / s->down * s->side;
    int64_t offsets[MOST_SIDE], count = least(s->side, s->runs.count - run);
    size_t bytes = (size_t)least(s->run_bytes - byte, TILE_BYTES);
    for (int64_t k = 0; k < count; k++) offsets[k] = offset_of(&s->runs, run + k) + byte;
    for (int64_t end = least(row + s->side, s->rows); row < end; row++) {
        char *to = s->to + (row * s->runs.count + run) * s->run_bytes + byte;
        const char *from = s->from + offset_of(&s->slices, s->first + row);
        switch (bytes) { /* a copy of constant size is one move */
        case 1: copy_runs(to, from, offsets, count, 1); break;
        case 2: copy_runs(to, from, offsets, count, 2); break;
        case 4: copy_runs(to, from, offsets, count, 4); break;
        case 8: copy_runs(to, from, offsets, count, 8); break;
        default: copy_runs(to, from, offsets, count, bytes);
        }
    }
}

void copy_slices(void *to, const arr_array *array, unsigned axes, int64_t first, int64_t rows, int threads) {
    const Argument *layout = &array->layout;
    Slicing s = {to,
                 array->data,
                 lattice_of(layout, axes),
                 lattice_of(layout, ~axes),
                 first,
                 rows,
                 (int64_t)arr_type_size(layout->type),
                 MOST_SIDE};
    if (!rows || !s.runs.count) return;
    lengthen_runs(&s);
    while (s.side > 1 && s.run_bytes > TILE_BYTES / (s.side * s.side)) s.side /= 2;
    s.down = parts(s.rows, s.side), s.deep = parts(s.run_bytes, TILE_BYTES);
    bool is_large = s.rows * s.runs.count * s.run_bytes > WORTH_THREADS;
    /* The driver and the sinks need cores too. */
    run_jobs(copy_tile, &s, parts(s.runs.count, s.side) * s.down * s.deep,
             is_large ? threads - threads / 8 : 1);
}
