#include "runtime/base/map.h"

#include <string.h>

typedef struct MapEntry {
    struct MapEntry *next;
    void *value;
    uint64_t hash;
    size_t size;
    char key[];
} MapEntry;

uint64_t hash_bytes(const void *bytes, size_t size) {
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return hash;
}

static MapEntry *find(const Map *map, const void *key, size_t size, uint64_t hash) {
    MapEntry *entry = map->count ? map->buckets[hash & (map->capacity - 1)] : NULL;
    while (entry &&
           !(entry->hash == hash && entry->size == size && (!size || !memcmp(entry->key, key, size))))
        entry = entry->next;
    return entry;
}

static void link_entry(Map *map, MapEntry *entry) {
    MapEntry **bucket = &map->buckets[entry->hash & (map->capacity - 1)];
    entry->next = *bucket;
    *bucket = entry;
    map->count++;
}

static void grow(Arena *arena, Map *map) {
    Map grown = {.capacity = map->capacity ? 4 * map->capacity : 16};
    grown.buckets = NEW(arena, MapEntry *, grown.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        for (MapEntry *entry = map->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(&grown, entry);
        }
    *map = grown;
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t size) {
    uint64_t hash = hash_bytes(key, size);
    MapEntry *entry = find(map, key, size, hash);
    if (entry) return &entry->value;
    if (map->count == map->capacity) grow(arena, map);
    entry = arena_alloc(arena, 1, sizeof *entry + size);
    entry->hash = hash;
    entry->size = size;
    if (size) memcpy(entry->key, key, size);
    link_entry(map, entry);
    return &entry->value;
}

void *map_get(const Map *map, const void *key, size_t size) {
    MapEntry *entry = find(map, key, size, hash_bytes(key, size));
    return entry ? entry->value : NULL;
}
