#include "runtime/base/arena.h"

#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, CHUNK_BYTES = 1 << 16 };

typedef struct Chunk {
    struct Chunk *older;
    alignas(ALIGNMENT) char bytes[];
} Chunk;

[[noreturn]] static void out_of_memory(Arena *arena) { error_throw(arena->error, NOWHERE, "out of memory"); }

static char *add_chunk(Arena *arena, size_t bytes) {
    Chunk *chunk = calloc(1, sizeof *chunk + bytes);
    if (!chunk) out_of_memory(arena);
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->total += bytes;
    return chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (ckd_mul(&bytes, count, size) || bytes > LONG_MAX) out_of_memory(arena);
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > CHUNK_BYTES / 4) return add_chunk(arena, bytes);
    if (bytes >= arena->left) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->left = CHUNK_BYTES;
    }
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *arena_grow(Arena *arena, void *items, int count, int *capacity, size_t size) {
    if (count < *capacity) return items;
    if (count > INT_MAX / 2) out_of_memory(arena);
    int more = count ? 2 * count : 4;
    void *grown = arena_alloc(arena, (size_t)more, size);
    *capacity = more;
    return count ? memcpy(grown, items, (size_t)count * size) : grown;
}

void arena_free(Arena *arena) {
    for (Chunk *chunk = arena->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
    *arena = (Arena){.error = arena->error};
}

bool blobs_equal(Blob a, Blob b) { return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0; }

/* Numbers look the same whatever locale the host has chosen. */
static int format_plainly(char *out, size_t size, const char *format, va_list args) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), outer = uselocale(plain);
    int length = vsnprintf(out, size, format, args);
    uselocale(outer);
    freelocale(plain);
    return length;
}

static void append(Arena *arena, Text *text, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    size_t needed = text->size + (size_t)format_plainly(NULL, 0, format, again) + 1;
    va_end(again);
    if (needed > text->capacity) {
        char *grown = arena_alloc(arena, needed + text->size, 1);
        if (text->size) memcpy(grown, text->chars, text->size);
        *text = (Text){grown, text->size, needed + text->size};
    }
    format_plainly(text->chars + text->size, needed - text->size, format, args);
    text->size = needed - 1;
}

void text_add(Arena *arena, Text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    append(arena, text, format, args);
    va_end(args);
}

char *arena_printf(Arena *arena, const char *format, ...) {
    Text text = {0};
    va_list args;
    va_start(args, format);
    append(arena, &text, format, args);
    va_end(args);
    return text.chars;
}
