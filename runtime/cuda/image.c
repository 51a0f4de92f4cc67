/* Makes the user's images fit for the driver, which trusts the sizes that a cubin or a fatbin states. */
#include "runtime/cuda/image.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FATBIN_MAGIC "\x50\xed\x55\xba"

typedef struct FatbinHeader {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t body_size;
} FatbinHeader;

static bool within(size_t size, uint64_t offset, uint64_t bytes) {
    return offset <= size && bytes <= size - offset;
}

static bool read_at(const char *image, size_t size, uint64_t offset, void *out, size_t bytes) {
    return within(size, offset, bytes) && memcpy(out, image + offset, bytes);
}

/* Only sections of the standard types are sure to take room in the file. */
static bool cubin_is_whole(const char *image, size_t size) {
    Elf64_Ehdr header;
    if (!read_at(image, size, 0, &header, sizeof header) ||
        !within(size, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize))
        return false;
    for (uint64_t k = 0; k < header.e_shnum; k++) {
        Elf64_Shdr section;
        if (!read_at(image, size, header.e_shoff + k * header.e_shentsize, &section, sizeof section))
            return false;
        bool is_stored = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOOS;
        if (is_stored && !within(size, section.sh_offset, section.sh_size)) return false;
    }
    return true;
}

static bool fatbin_is_whole(const char *image, size_t size) {
    FatbinHeader header;
    return read_at(image, size, 0, &header, sizeof header) &&
           within(size, header.header_size, header.body_size);
}

static bool starts_with(const char *image, size_t size, const char *magic) {
    return size >= strlen(magic) && memcmp(image, magic, strlen(magic)) == 0;
}

bool image_check(const void *image, size_t size, Error *error) {
    if (!image || !size) return error_set(error, NOWHERE, "the module's image is empty");
    if (starts_with(image, size, ELFMAG) && !cubin_is_whole(image, size))
        return error_set(error, NOWHERE, "the cubin is cut short: its %zu bytes are not all of it", size);
    if (starts_with(image, size, FATBIN_MAGIC) && !fatbin_is_whole(image, size))
        return error_set(error, NOWHERE, "the fatbin is cut short: its %zu bytes are not all of it", size);
    return true;
}

char *image_copy(const void *image, size_t size, bool fresh) {
    enum { SPARE = 100 };
    char *copy = calloc(size + SPARE, 1);
    if (!copy) return NULL;
    memcpy(copy, image, size);
    if (!fresh || starts_with(image, size, ELFMAG) || starts_with(image, size, FATBIN_MAGIC)) return copy;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(copy + strlen(copy), SPARE, FRESH_COMMENT "%lld.%09ld in thread %d\n", (long long)now.tv_sec,
             now.tv_nsec, (int)gettid());
    return copy;
}
