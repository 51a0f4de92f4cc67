/* Plans as bytes, for the cache and for built libraries. Only the build of arr that packed a plan can unpack
 * it.
 *
 * One function for each type both packs and unpacks it, so the two ways cannot disagree. */
#pragma once

#include "runtime/plan.h"

/* Start one as `{arena}` to pack, and then `bytes` grows in the arena. Or add `unpacks` and `bytes`, and then
 * what is unpacked lives there. Running out of bytes or of memory throws on the arena's error. */
typedef struct Packer {
    Arena *arena;
    bool unpacks;
    Blob bytes; /* those packed so far, or those still to unpack */
    size_t capacity;
    LIST(const Source *) sources; /* each is packed once */
} Packer;

void pack_bytes(Packer *p, void *bytes, size_t size);
void pack_bool(Packer *p, void *flag, size_t size);

/* It must have no pointers and no padding. */
#define PACK(p, plain) _Generic(&(plain), bool *: pack_bool, default: pack_bytes)(p, &(plain), sizeof(plain))

/* Gives the place of what a pointer points to, which is new when unpacking. */
#define PLACE(p, pointer, type, count)                                                                       \
    ((p)->unpacks ? (pointer) = (type *)pack_room(p, (size_t)(count), sizeof(type)) : (pointer))
void *pack_room(Packer *p, size_t count, size_t size); /* for items still to be unpacked, and a zeroed one */

#define PACK_LIST(p, list, pack_item)                                                                        \
    do {                                                                                                     \
        PACK(p, (list).count);                                                                               \
        PLACE(p, (list).items, typeof(*(list).items), (list).count);                                         \
        EACH (item, list) pack_item(p, item);                                                                \
    } while (0)

#define PACK_PLAIN(p, item) PACK(p, *(item))

/* Catches most fields that have been added to a type, and not to the function that packs it. */
#define PACKS_ALL_OF(type, size) static_assert(sizeof(type) == (size), "pack the new field of " #type)

void pack_blob(Packer *p, Blob *blob);         /* once unpacked, it is aligned and has a NUL after it */
void pack_text(Packer *p, const char **chars); /* NULL is fine */
void pack_loc(Packer *p, Loc *loc);            /* with its source */

Blob plan_pack(Arena *arena, const Plan *plan); /* throws */
Plan *plan_unpack(Blob bytes, Error *error);    /* shares nothing with the bytes; NULL on failure */
