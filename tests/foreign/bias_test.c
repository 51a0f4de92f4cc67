/* Which way a product with a bias goes on a GPU. Only the one without cuBLASLt's epilogue makes copies. */
#include "runtime/context.h"

#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { ROWS = 24, COLUMNS = 40, DEPTH = 16 };

static const DeviceOps *real_ops;
static int copies;

static bool count_copy(Device *device, void *to, const void *from, size_t bytes, Direction direction) {
    copies += direction == WITHIN;
    return real_ops->copy(device, to, from, bytes, direction);
}

/* The numbers first, first + step, and so on. */
static arr_array *ramp(arr_context *context, Type type, int64_t count, int first, int step) {
    char data[sizeof(float[ROWS][COLUMNS])];
    for (int k = 0; k < count; k++)
        memcpy(data + k * arr_type_size(type), scalar_of_double(type, first + k * step).words,
               arr_type_size(type));
    arr_array *array = arr_array_new(context, type, 1, &count, data);
    assert_non_null(array);
    return array;
}

/* Multiplies ones, with a bias that starts so many elements into its memory. */
static int copies_for(arr_context *context, Type type, int skipped) {
    size_t size = arr_type_size(type);
    arr_array *ones = ramp(context, type, COLUMNS * DEPTH, 1, 0),
              *out = ramp(context, type, ROWS * COLUMNS, -1, 0);
    arr_array *bias = ramp(context, type, skipped + COLUMNS, -skipped, 1);
    Product product = {type,
                       type,
                       1,
                       ROWS,
                       COLUMNS,
                       DEPTH,
                       .alpha.f32 = 1,
                       .left = {FORM_PLAIN, ones->data, DEPTH},
                       .right = {FORM_PLAIN, ones->data, COLUMNS},
                       .data = (char *)out->data,
                       .bias = (const char *)bias->data + skipped * size};
    copies = 0;
    assert_true(gpu_vendor.enter(context->device));
    bool ok = gpu_vendor.multiply(&context->pool, &context->foreign.blas, &product);
    gpu_vendor.leave(context->device);
    if (!ok) fail_msg("%s", context_error(context)->message);

    char got[sizeof(float[ROWS][COLUMNS])];
    assert_true(arr_array_read(out, got));
    for (int k = 0; k < ROWS * COLUMNS; k++)
        assert_true(scalar_to_double(type, scalar_load(type, got + k * size)) == DEPTH + k % COLUMNS);
    arr_array_free(ones);
    arr_array_free(out);
    arr_array_free(bias);
    return copies;
}

static void only_a_misaligned_bias_is_copied(void **state) {
    arr_context *context = arr_context_new(NULL);
    if (!context) fail_msg("%s", arr_error(NULL));
    DeviceOps counting = *(real_ops = context->device->ops);
    counting.copy = count_copy;
    context->device->ops = &counting;
    for (Type type = ARR_F16; type <= ARR_F32; type++) {
        assert_int_equal(copies_for(context, type, 0), 0);
        assert_int_not_equal(copies_for(context, type, 1), 0);
    }
    arr_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_misaligned_bias_is_copied)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
