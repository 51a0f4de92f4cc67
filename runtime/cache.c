/* A file is named by the hash of its key. It holds the hash of its own remainder, then the whole key, so that
 * two keys are never confused, and then the values. It is written under another name and then renamed, so
 * processes need no locks: at worst one's new value replaces another's. */
#include "runtime/cache.h"

#include "runtime/base/map.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_MEGABYTES = 256, MOST_FILES = 1024, MOST_VALUES = 16 };

#define PREFIX "plan-"

/* ---- The folder */

static size_t configured_bound(Error *error) {
    const char *text = getenv("ARR_CACHE_MEGABYTES");
    if (!text || !*text) return (size_t)USUAL_MEGABYTES << 20;
    size_t digits = strspn(text, "0123456789");
    if (text[digits] || digits > 9)
        error_throw(error, NOWHERE, "ARR_CACHE_MEGABYTES wants a whole number, not '%s'", text);
    return strtoul(text, NULL, 10) << 20;
}

Cache cache_configure(Arena *arena) {
    Cache cache = {arena, .bound = configured_bound(arena->error)};
    const char *base = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (!cache.bound) return cache;
    if (base && *base == '/')
        cache.folder = arena_printf(arena, "%s/arr", base);
    else if (home && *home == '/')
        cache.folder = arena_printf(arena, "%s/.cache/arr", home);
    return cache;
}

/* The values are code that will be run, so nobody else may have been able to write them. */
static bool is_private(const struct stat *status) {
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool make_folder(const Cache *cache) {
    char *path = arena_printf(cache->arena, "%s/", cache->folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    struct stat status;
    return stat(path, &status) == 0 && is_private(&status);
}

typedef struct File {
    char name[sizeof PREFIX "0123456789abcdef.XXXXXX"];
    size_t size;
    double used;
} File;

static int latest_first(const void *a, const void *b) {
    double first = ((const File *)a)->used, second = ((const File *)b)->used;
    return (first < second) - (first > second);
}

/* Removes the files that were used longest ago. A draft that a dead process left goes the same way. */
static void trim(const Cache *cache) {
    enum { MOST_SEEN = 2 * MOST_FILES };
    File *files = NEW(cache->arena, File, MOST_SEEN);
    DIR *folder = opendir(cache->folder);
    if (!folder) return;
    size_t count = 0, total = 0;
    for (struct dirent *entry; count < MOST_SEEN && (entry = readdir(folder));) {
        struct stat status;
        File file;
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0 ||
            !memccpy(file.name, entry->d_name, '\0', sizeof file.name) ||
            fstatat(dirfd(folder), file.name, &status, 0) != 0)
            continue;
        file.size = (size_t)status.st_size;
        file.used = (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
        files[count++] = file;
    }
    qsort(files, count, sizeof *files, latest_first);
    for (size_t k = 0; k < count; k++)
        if ((total += files[k].size) > cache->bound || k >= MOST_FILES)
            unlinkat(dirfd(folder), files[k].name, 0);
    closedir(folder);
}

/* ---- Files */

static const char *path_for(const Cache *cache, Blob key) {
    return arena_printf(cache->arena, "%s/" PREFIX "%016" PRIx64, cache->folder,
                        hash_bytes(key.bytes, key.size));
}

/* Marks the file as used. */
static Blob read_file(const Cache *cache, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size > cache->bound)
        return (Blob){0};
    size_t size = (size_t)status.st_size;
    char *bytes = NEW(cache->arena, char, size);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return (Blob){0};
    bool whole = fstat(file, &status) == 0 && is_private(&status) && read(file, bytes, size) == (ssize_t)size;
    if (whole) futimens(file, NULL);
    close(file);
    return (Blob){bytes, whole ? size : 0};
}

/* A file that a crash has cut short fails its hash, so there is no need to wait for the disk. */
static void write_file(const Cache *cache, const char *path, Blob contents) {
    struct rlimit limit; /* past which a signal would end the host */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || contents.size > limit.rlim_cur) return;
    char *draft = arena_printf(cache->arena, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) return;
    bool whole = write(file, contents.bytes, contents.size) == (ssize_t)contents.size;
    if (close(file) != 0 || !whole || rename(draft, path) != 0) unlink(draft);
}

static uint64_t checksum(Blob contents) {
    return hash_bytes(contents.bytes + sizeof(uint64_t), contents.size - sizeof(uint64_t));
}

Blobs cache_find(const Cache *cache, Blob key) {
    Blobs values = {0};
    Blob contents = read_file(cache, path_for(cache, key)), found = {0};
    if (contents.size <= sizeof(uint64_t) || *(const uint64_t *)contents.bytes != checksum(contents))
        return values;
    Packer p = {cache->arena, .unpacks = true, .bytes = contents};
    PACK(&p, (uint64_t){0});
    pack_blob(&p, &found);
    if (!blobs_equal(found, key)) return values;
    while (p.bytes.size) {
        pack_blob(&p, &found);
        PUSH(cache->arena, values, found);
    }
    return values;
}

void cache_add(const Cache *cache, Blob key, Blob value) {
    if (!make_folder(cache)) return;
    Blobs older = cache_find(cache, key);
    Packer p = {cache->arena};
    PACK(&p, (uint64_t){0});
    pack_blob(&p, &key);
    pack_blob(&p, &value);
    for (int k = 0; k < older.count && k < MOST_VALUES - 1; k++) {
        Blob *old = &older.items[k];
        if (!blobs_equal(*old, value) && p.bytes.size + old->size < cache->bound / 2) pack_blob(&p, old);
    }
    if (p.bytes.size > cache->bound) return;
    *(uint64_t *)p.bytes.bytes = checksum(p.bytes);
    write_file(cache, path_for(cache, key), p.bytes);
    trim(cache);
}

/* ---- Parts of keys */

/* The linker defines it: the header of the file that this code is in. */
extern char __ehdr_start[]; // NOLINT(bugprone-reserved-identifier)

/* The linker's hash of that file is among its notes. */
void pack_build_id(Packer *key) {
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)__ehdr_start;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(__ehdr_start + header->e_phoff);
    for (int k = 0; k < header->e_phnum; k++)
        if (segments[k].p_type == PT_NOTE)
            pack_bytes(key, __ehdr_start + segments[k].p_offset, segments[k].p_filesz);
}

void pack_file_version(Packer *key, const char *path) {
    struct stat status = {0};
    if (path) stat(path, &status);
    PACK(key, status.st_size);
    PACK(key, status.st_mtim);
}
