/* Packed plans that are damaged in ways that the cache's checksum would usually catch. */
#include "runtime/pack.h"

#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Unpacks a small plan with `size` bytes at `offset` of the first `mark` in it set to `byte`. */
static void expect_refused(const char *mark, int offset, size_t size, int byte) {
    Error error = {0};
    Arena arena = {.error = &error};
    Source source = {"name", "text", 4};
    Site site = {{&source}, "message"};
    Kernel kernel = {"kernel", .threads = 0x44434241};
    Plan plan = {.sites = {&site, 1}, .kernels = {&kernel, 1}};
    Blob packed = plan_pack(&arena, &plan);
    Plan *sound = plan_unpack(packed, &error);
    assert_non_null(sound);
    plan_free(sound);

    char *found = memmem(packed.bytes, packed.size, mark, strlen(mark));
    assert_non_null(found);
    memset(found + offset, byte, size);
    assert_null(plan_unpack(packed, &error));
    assert_string_equal(error.message, "a packed plan is damaged");
    arena_free(&arena);
}

static void a_length_past_the_end(void **state) { expect_refused("message", -8, 5, 0x7f); }
static void a_count_past_the_end(void **state) { expect_refused("ABCD", 4, 4, 0x7f); }
static void a_bool_that_is_neither(void **state) { expect_refused("ABCD", 8, 1, 2); }
static void a_source_that_has_not_come(void **state) { expect_refused("name", -20, 1, 5); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_length_past_the_end), cmocka_unit_test(a_count_past_the_end),
        cmocka_unit_test(a_bool_that_is_neither), cmocka_unit_test(a_source_that_has_not_come)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
