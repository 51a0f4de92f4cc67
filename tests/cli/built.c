/* For build_test.py: calls the library that is built from built.arr, as C and as C++. */
#include "static.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static static_context *context;

/* The arguments start `skip` elements past an aligned address. */
static void multiply(int64_t n, int skip, bool on_device) {
    int32_t *x = (int32_t *)calloc((size_t)n + 1, sizeof *x),
            *room = (int32_t *)calloc((size_t)n + 1, sizeof *x);
    int64_t total = 0, got = -1;
    for (int i = 0; i < n; i++) total += x[skip + i] = i % 7;
    static_i32_1d in = {x + skip, false, {n}}, made = {NULL, on_device, {0}}, filled = {room, false, {n}};
    assert(static_cast_(context, in, in, &made, &got, &filled) && got == total && made.shape[0] == n);
    for (int i = 0; i < n; i++) assert(room[i] == (i % 7) * (i % 7));

    static_i32_1d cubes = {NULL, false, {0}}, twin = cubes;
    assert(static_cast_(context, in, made, &cubes, &got, &twin) && cubes.data != twin.data);
    for (int i = 0; i < n; i++) assert(cubes.data[i] == room[i] * (i % 7) && twin.data[i] == cubes.data[i]);
    assert(static_cast_(context, in, in, &cubes, &got, &twin));
    assert(memcmp(cubes.data, room, (size_t)n * sizeof *x) == 0);
    static_free(context, cubes.data);
    static_free(context, made.data);
    free(x);
    free(room);
}

static void pass_each_kind(void) {
    uint8_t rows[] = {1, 2, 3, 4, 5, 6}, row[3];
    static_c64 z = {1, 2}, square;
    static_u8_2d in = {rows, false, {2, 3}};
    static_u8_1d out = {row, false, {3}};
    uint16_t half;
    assert(static_open_(context, z, 0x3c00, in, &square, &half, &out));
    assert(square.re == -3 && square.im == 4 && half == 0x3c00 && memcmp(row, rows + 3, 3) == 0);

    out.shape[0] = 2;
    assert(!static_open_(context, z, 0, in, &square, &half, &out) && strstr(static_error(context), "shape"));
    assert(!static_open_(context, z, 0, in, NULL, &half, &out) && strstr(static_error(context), "result 1"));
    in.shape[0] = 1;
    assert(!static_open_(context, z, 0, in, &square, &half, &out) &&
           strstr(static_error(context), "built.arr:7:"));
}

static void index_out_of_range(void) {
    int64_t x[] = {5, 6}, got;
    static_i64_1d in = {x, false, {2}};
    assert(!static_open__(context, in, 2, &got) && strstr(static_error(context), "built.arr:9:"));
    assert(static_open__(context, in, 1, &got) && got == 24 && !static_error(context));
}

int main(void) {
    assert(!static_open("abacus") && strstr(static_error(NULL), "abacus"));
    context = static_open(NULL);
    assert(context);
    const int64_t sizes[] = {0, 1, 6, 1001, 65536};
    for (int k = 0; k < 5; k++) multiply(sizes[k], k % 2, k > 2);
    pass_each_kind();
    index_out_of_range();
    static_close(context);
    return 0;
}
