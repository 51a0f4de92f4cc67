/* Entries of the cache, past the checksum that would stop them: a key, and packed plans. */
#include "fuzz.h"
#include "runtime/pack.h"

static void read_entry(void *env) {
    Packer *p = env;
    Blob blob = {0};
    PACK(p, (uint64_t){0});
    pack_blob(p, &blob);
    while (p->bytes.size) {
        pack_blob(p, &blob);
        plan_free(plan_unpack(blob, &(Error){0}));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error = {0};
    Arena arena = {.error = &error};
    error_catch(&error, read_entry, &(Packer){&arena, .unpacks = true, .bytes = {(char *)data, size}});
    arena_free(&arena);
    return 0;
}
