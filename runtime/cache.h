/* Bytes that are kept from one process to the next, under $XDG_CACHE_HOME/arr. Each key has a file with a
 * list of values. Whatever is wrong with the folder or a file, the values are only missing. */
#pragma once

#include "runtime/pack.h"

typedef struct Cache {
    Arena *arena;
    const char *folder; /* NULL if there is to be no cache */
    size_t bound;       /* in bytes */
} Cache;

typedef LIST(Blob) Blobs;

/* All three throw if memory runs out, and the first also on a wrong $ARR_CACHE_MEGABYTES. */
Cache cache_configure(Arena *arena);
Blobs cache_find(const Cache *cache, Blob key); /* the newest first */
void cache_add(const Cache *cache, Blob key, Blob value);

/* Parts of keys: what tells this build of arr, or this version of a file, from any other. */
void pack_build_id(Packer *key);
void pack_file_version(Packer *key, const char *path);
