/* Memory that is freed all at once, and the lists and strings that live in it. */
#pragma once

#include "runtime/base/error.h"

/* Start one as `{.error = e}`. Running out of memory throws on `error`. */
typedef struct Arena {
    Error *error;
    struct Chunk *chunks;
    char *next;
    size_t left, total;
} Arena;

void *arena_alloc(Arena *arena, size_t count, size_t size); /* zeroed, and aligned to 16 bytes */
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(Arena *arena);

#define NEW(arena, type, count) ((type *)arena_alloc(arena, (size_t)(count), sizeof(type)))
#define COPY(arena, type, items, count) ((type *)arena_copy(arena, items, (size_t)(count), sizeof(type)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* A growing list; a zeroed one is empty. */
#define LIST(type)                                                                                           \
    struct {                                                                                                 \
        type *items;                                                                                         \
        int count, capacity;                                                                                 \
    }

void *arena_grow(Arena *arena, void *items, int count, int *capacity, size_t size);

/* The item is worked out first, so it may itself push to the list. */
#define PUSH(arena, list, ...)                                                                               \
    do {                                                                                                     \
        typeof(*(list).items) pushed_ = __VA_ARGS__;                                                         \
        (list).items = arena_grow(arena, (list).items, (list).count, &(list).capacity, sizeof pushed_);      \
        (list).items[(list).count++] = pushed_;                                                              \
    } while (0)

/* Points `item` at each element in turn. The list must not grow meanwhile. */
#define EACH(item, list)                                                                                     \
    for (typeof(&*(list).items) item = (list).items; item && item < (list).items + (list).count; item++)

typedef struct Blob {
    const char *bytes;
    size_t size;
} Blob;

bool blobs_equal(Blob a, Blob b);

/* A growing string; a zeroed one is empty, and `chars` is NULL until something is added. */
typedef struct Text {
    char *chars;
    size_t size, capacity;
} Text;

void text_add(Arena *arena, Text *text, const char *format, ...) PRINTF_LIKE(3);
