/* More than 2^32 elements, on a GPU that has room for them. Each program counts the elements that match a
 * closed form, so none can be missed. */
#include "fixture.h"

#include <stdio.h>

#define LENGTH "(2 ** 32 + 2 ** 25 + 3)"
#define PEAK "(2 ** 32 + 5)"
#define BYTES_NEEDED ((size_t)48 << 30) /* the scan's i64 and two arrays of bytes, with some to spare */

static const char prelude[] = "fn total(k) = k // 251 * (251 * 125) + k % 251 * (k % 251 - 1) // 2\n"
                              "fn main(x: u8[n]) = ";

/* `body` of x, the remainders by 251 of 0 .. n - 1, is `expected`. */
static void expect(const char *body, const char *expected) {
    const arr_device_info *device = arr_context_device(context);
    if (!device->capability || device->memory < BYTES_NEEDED) skip();
    static arr_array *x;
    if (!x) x = value("u8(range(" LENGTH ") % 251)");

    char source[512];
    (void)snprintf(source, sizeof source, "%s%s", prelude, body);
    arr_program *program = arr_compile_source(context, source);
    arr_array *result = NULL;
    if (!program || !arr_run(program, &x, 1, &result, 1)) fail_msg("%s", arr_error(context));
    arr_program_free(program);
    expect_array(result, expected);
}

static void maps(void **state) { expect("sum(materialize(x + 3) == range(n) % 251 + 3)", LENGTH); }

static void folds(void **state) {
    expect("[i64(sum(x)) - total(n), fold((a, b) => b, 0, x)]", "[0, (" LENGTH " - 1) % 251]");
}

static void filters(void **state) {
    expect("{ let kept = filter(v => v != 0, x); [len(kept), sum(kept == range(len(kept)) % 250 + 1)] }",
           "fill([2], " LENGTH " - (" LENGTH " + 250) // 251)");
}

static void finds_the_first_peak(void **state) {
    expect("argmax(materialize(scatter(x, [" PEAK ", n - 1], 255)))", PEAK);
}

static void scans(void **state) { expect("sum(materialize(cumsum(i64(x))) == total(range(n) + 1))", LENGTH); }

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(maps), cmocka_unit_test(folds),
                                       cmocka_unit_test(filters), cmocka_unit_test(finds_the_first_peak),
                                       cmocka_unit_test(scans)};
    return cmocka_run_group_tests(tests, open_context, close_context);
}
