/* A hash map from strings of bytes to pointers, in an arena. A zeroed one is empty. */
#pragma once

#include "runtime/base/arena.h"

#include <stdint.h>

typedef struct Map {
    struct MapEntry **buckets;
    size_t count, capacity;
} Map;

/* The place of the key's value: NULL in it the first time. The key is copied, and the place never moves. */
void **map_slot(Arena *arena, Map *map, const void *key, size_t size);

/* The key's value, or NULL. */
void *map_get(const Map *map, const void *key, size_t size);

uint64_t hash_bytes(const void *bytes, size_t size);
