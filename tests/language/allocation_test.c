/* Counts the heap allocations of small calls on the CPU. */
#include <arr/arr.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static volatile int allocations;

#ifdef __SANITIZE_ADDRESS__
ARR_API void __sanitizer_malloc_hook(const volatile void *memory, size_t size);
void __sanitizer_malloc_hook(const volatile void *memory, size_t size) { allocations++; }
#else
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size), *__libc_memalign(size_t alignment, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

ARR_API void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
ARR_API void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
ARR_API void *realloc(void *old, size_t size) { return allocations++, __libc_realloc(old, size); }
ARR_API int posix_memalign(void **memory, size_t alignment, size_t size) {
    return allocations++, !(*memory = __libc_memalign(alignment, size));
}
#endif

enum { MOST = 128 };

typedef struct Caller {
    arr_context *context;
    arr_program *program;
    alignas(16) int32_t x[MOST], y[MOST];
    int32_t total;
    int64_t length;
} Caller;

static arr_array *wrap(Caller *c, arr_type type, int rank, int64_t n, const void *data) {
    return arr_array_wrap(c->context, type, rank, &n, NULL, data, ARR_HOST);
}

static int allocations_for(Caller *c, int n) {
    for (int i = 0; i < n; i++) c->x[i] = i;
    arr_array *x = wrap(c, ARR_I32, 1, n, c->x);
    arr_array *outputs[] = {wrap(c, ARR_I32, 1, n, c->y), wrap(c, ARR_I32, 0, 0, &c->total),
                            wrap(c, ARR_I64, 0, 0, &c->length)};
    int before = allocations;
    bool ok = arr_run_into(c->program, &x, 1, outputs, 3) && arr_wait(c->context);
    int made = allocations - before;
    assert_true(ok);
    for (int i = 0; i < n; i++) assert_int_equal(c->y[i], 2 * i);
    assert_int_equal(c->total, n - 1);
    assert_int_equal(c->length, n);
    arr_array_free(x);
    for (int k = 0; k < 3; k++) arr_array_free(outputs[k]);
    return made;
}

/* Compiling allocates, so this also shows that a new size in a class compiles nothing. */
static void only_the_first_call_allocates(void **state) {
    Caller c = {arr_context_new("cpu")};
    c.program = arr_compile_source(c.context, "fn main(x: i32[n]) = (x[x] + x, max(x), n)");
    assert_true(allocations_for(&c, 100) > 0);
    for (int n = 100; n <= 120; n += 4) assert_int_equal(allocations_for(&c, n), 0);
    arr_program_free(c.program);
    arr_context_free(c.context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_first_call_allocates)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
