/* The readers of arrays. The first byte chooses one, and the second what a parameter declares. */
#include "frontend/formats/format.h"
#include "frontend/formats/npy.h"
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_npy(const uint8_t *data, size_t size) {
    char path[32];
    int file = memfd_create("npy", 0);
    if (write(file, data, size) != (ssize_t)size) abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    Npy npy;
    if (!npy_open(&npy, path)) {
        Tensor tensor = {npy.type, npy.rank, .data = npy.data};
        memcpy(tensor.shape, npy.shape, sizeof tensor.shape);
        if ((size_t)tensor_size(&tensor) * arr_type_size(npy.type) > size) abort();
        tensor_span(&tensor);
    }
    npy_close(&npy);
    close(file);
}

static void decode(Reader *read, Wanted wanted, const uint8_t *data, size_t size) {
    Decoded out = {0};
    Error error = {0};
    char report[sizeof error.message];
    if (read(&(Source){"file", (const char *)data, size}, wanted, &out, &error))
        tensor_span(&out.tensor);
    else if (error.failed)
        error_format(&error, report, sizeof report);
    else
        abort();
    free((void *)out.tensor.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Reader *const readers[] = {NULL, csv_read, tsv_read, picture_read, sound_read};
    if (size < 2) return 0;
    Reader *read = readers[data[0] % 5];
    Wanted wanted = {data[1] % 16 <= ARR_C128, (arr_type)(data[1] % 16), data[1] / 16 % 4};
    if (read)
        decode(read, wanted, data + 2, size - 2);
    else
        read_npy(data + 2, size - 2);
    return 0;
}
