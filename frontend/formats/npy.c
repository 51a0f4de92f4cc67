/* A .npy file is a magic string, a version, the size of the header, the header as a Python dict, and the
 * elements. */
#include "frontend/formats/npy.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char MAGIC[] = "\x93NUMPY";
static const char NATIVE = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
enum { MAGIC_SIZE = 6, VERSION_END = 8, HEADER_ALIGNMENT = 64 };

static const char *const codes[] = {[ARR_BOOL] = "b1", [ARR_I8] = "i1",   [ARR_I16] = "i2", [ARR_I32] = "i4",
                                    [ARR_I64] = "i8",  [ARR_U8] = "u1",   [ARR_U16] = "u2", [ARR_U32] = "u4",
                                    [ARR_U64] = "u8",  [ARR_F16] = "f2",  [ARR_F32] = "f4", [ARR_F64] = "f8",
                                    [ARR_C64] = "c8",  [ARR_C128] = "c16"};

static const char MALFORMED[] = "its .npy header is malformed";
static const char TRUNCATED[] = "the file is cut short";
static const char UNSUPPORTED[] =
    "its type is not supported: expected bools, integers, floats or complex numbers";

/* ---- The header */

typedef struct Header {
    const char *at, *end;
    bool swapped, column_major;
} Header;

static void skip_space(Header *h) {
    while (h->at < h->end && isspace((unsigned char)*h->at)) h->at++;
}

static bool accept(Header *h, const char *token) {
    skip_space(h);
    size_t size = strlen(token);
    if ((size_t)(h->end - h->at) < size || memcmp(h->at, token, size) != 0) return false;
    h->at += size;
    return true;
}

enum { WORD_SIZE = 16 };

static bool read_word(Header *h, char word[WORD_SIZE]) {
    if (!accept(h, "'") && !accept(h, "\"")) return false;
    const char *close = memchr(h->at, h->at[-1], h->end - h->at);
    if (!close || close - h->at >= WORD_SIZE) return false;
    *(char *)mempcpy(word, h->at, close - h->at) = 0;
    h->at = close + 1;
    return true;
}

static const char *read_type(Header *h, Npy *npy) {
    char word[WORD_SIZE];
    if (!read_word(h, word)) return UNSUPPORTED;
    h->swapped = (word[0] == '<' || word[0] == '>') && word[0] != NATIVE;
    for (npy->type = ARR_BOOL; npy->type <= ARR_C128; npy->type++)
        if (codes[npy->type] && strcmp(codes[npy->type], word + strspn(word, "<>|=")) == 0) return NULL;
    return UNSUPPORTED;
}

static const char *read_order(Header *h) {
    h->column_major = accept(h, "True");
    return h->column_major || accept(h, "False") ? NULL : MALFORMED;
}

static bool read_extent(Header *h, int64_t *extent) {
    const char *start = h->at;
    for (*extent = 0; h->at < h->end && isdigit((unsigned char)*h->at); h->at++)
        if (ckd_mul(extent, *extent, 10) || ckd_add(extent, *extent, *h->at - '0')) return false;
    if (h->at == start) return false;
    accept(h, "L"); /* from Python 2 */
    return true;
}

static const char *read_shape(Header *h, Npy *npy) {
    if (!accept(h, "(")) return MALFORMED;
    for (npy->rank = 0; !accept(h, ")");) {
        if (npy->rank == ARR_MAX_RANK) return "its shape has more than 8 axes";
        if (!read_extent(h, &npy->shape[npy->rank++])) return MALFORMED;
        if (!accept(h, ",")) return accept(h, ")") ? NULL : MALFORMED;
    }
    return NULL;
}

static const char *read_dict(Header *h, Npy *npy) {
    bool type = false, order = false, shape = false;
    if (!accept(h, "{")) return MALFORMED;
    for (char key[WORD_SIZE]; !accept(h, "}"); accept(h, ",")) {
        const char *problem = MALFORMED;
        if (!read_word(h, key) || !accept(h, ":")) return MALFORMED;
        if (strcmp(key, "descr") == 0) type = true, problem = read_type(h, npy);
        if (strcmp(key, "fortran_order") == 0) order = true, problem = read_order(h);
        if (strcmp(key, "shape") == 0) shape = true, problem = read_shape(h, npy);
        if (problem) return problem;
    }
    return type && order && shape ? NULL : MALFORMED;
}

static const char *find_header(const Npy *npy, Header *h) {
    const unsigned char *bytes = npy->mapping;
    if (npy->mapped < VERSION_END || memcmp(bytes, MAGIC, MAGIC_SIZE) != 0) return "it is not a .npy file";
    int version = bytes[MAGIC_SIZE];
    if (version < 1 || version > 3) return "its .npy version is unknown";
    size_t start = VERSION_END + (version == 1 ? 2 : 4), size = 0;
    if (npy->mapped < start) return TRUNCATED;
    for (size_t i = start; i-- > VERSION_END;) size = size << 8 | bytes[i];
    if (npy->mapped - start < size) return TRUNCATED;
    *h = (Header){.at = (const char *)bytes + start, .end = (const char *)bytes + start + size};
    return NULL;
}

/* ---- The elements */

/* Sets the strides, and gives the size of the data in bytes, or -1 if that overflows. */
static int64_t lay_out(Npy *npy, bool column_major) {
    int64_t count = 1, bytes;
    for (int i = 0; i < npy->rank; i++) {
        int axis = column_major ? i : npy->rank - 1 - i;
        npy->strides[axis] = count;
        if (ckd_mul(&count, count, npy->shape[axis])) return -1;
    }
    return ckd_mul(&bytes, count, arr_type_size(npy->type)) ? -1 : bytes;
}

static void swap_bytes(char *data, size_t bytes, size_t width) {
    for (char *word = data; word < data + bytes; word += width)
        for (char *low = word, *high = word + width - 1; low < high; low++, high--) {
            char byte = *low;
            *low = *high, *high = byte;
        }
}

/* The mapping is private, so only the pages that change are copied. */
static void make_native(Npy *npy, size_t bytes, bool swapped) {
    size_t size = arr_type_size(npy->type);
    if ((uintptr_t)npy->data % size != 0) npy->data = memmove(npy->mapping, npy->data, bytes);
    if (swapped) swap_bytes(npy->data, bytes, is_complex(npy->type) ? size / 2 : size);
    for (size_t i = 0; npy->type == ARR_BOOL && i < bytes; i++)
        if (npy->data[i] & ~1) npy->data[i] = 1;
}

static const char *map_open_file(Npy *npy, int file) {
    struct stat info;
    if (fstat(file, &info) != 0) return strerror(errno);
    if (!S_ISREG(info.st_mode)) return "it is not a regular file";
    if (info.st_size == 0) return NULL;
    void *mapping = mmap(NULL, info.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    if (mapping == MAP_FAILED) return strerror(errno);
    npy->mapping = mapping, npy->mapped = info.st_size;
    return NULL;
}

static const char *map_file(Npy *npy, const char *path) {
    *npy = (Npy){0};
    int file = open(path, O_RDONLY | O_NONBLOCK);
    if (file < 0) return strerror(errno);
    const char *problem = map_open_file(npy, file);
    close(file);
    return problem;
}

const char *npy_open_raw(Npy *npy, const char *path, arr_type type) {
    const char *problem = map_file(npy, path);
    npy->type = type;
    npy->data = npy->mapping;
    make_native(npy, npy->mapped, false);
    return problem;
}

const char *npy_open(Npy *npy, const char *path) {
    const char *problem = map_file(npy, path);
    if (!problem && !npy->mapped) return "the file is empty";
    Header header;
    if (!problem) problem = find_header(npy, &header);
    if (!problem) problem = read_dict(&header, npy);
    if (problem) return problem;

    npy->data = (char *)header.end;
    npy->column_major = header.column_major;
    int64_t bytes = lay_out(npy, header.column_major);
    if (bytes < 0) return "its shape is too large";
    if (bytes > (char *)npy->mapping + npy->mapped - npy->data) return TRUNCATED;
    make_native(npy, bytes, header.swapped);
    return NULL;
}

void npy_adopt(Npy *npy, const Tensor *tensor) {
    *npy = (Npy){tensor->type, tensor->rank, .data = (char *)tensor->data, .owned = (void *)tensor->data};
    memcpy(npy->shape, tensor->shape, sizeof npy->shape);
    lay_out(npy, false);
}

void npy_close(Npy *npy) {
    free(npy->owned);
    if (npy->mapping) munmap(npy->mapping, npy->mapped);
    *npy = (Npy){0};
}

/* ---- Writing */

int npy_write_header(FILE *file, const Tensor *tensor, int least) {
    arr_type type = tensor->type == ARR_BF16 ? ARR_F32 : tensor->type;
    char dict[512];
    int size = sprintf(dict, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                       arr_type_size(type) == 1 ? '|' : NATIVE, codes[type]);
    for (int axis = 0; axis < tensor->rank; axis++)
        size += sprintf(dict + size, "%s%" PRId64, axis ? ", " : "", tensor->shape[axis]);
    size += sprintf(dict + size, "%s), }", tensor->rank == 1 ? "," : "");
    int start = VERSION_END + 2, padded = ((start + size) / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT - start;
    if (start + padded < least) padded = least - start;
    fprintf(file, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, padded & 0xff, padded >> 8, padded - 1, dict);
    return start + padded;
}

void npy_write_elements(FILE *file, arr_type type, const void *data, size_t bytes) {
    if (type != ARR_BF16) {
        fwrite(data, 1, bytes, file);
        return;
    }
    for (size_t i = 0; i < bytes / sizeof(uint16_t); i++)
        fwrite(&(uint32_t){(uint32_t)((const uint16_t *)data)[i] << 16}, sizeof(float), 1, file);
}
