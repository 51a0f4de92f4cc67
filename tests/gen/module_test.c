/* What modules compile to, and how they fail. Nothing here runs. */
#include "runtime/cpu/object.h"
#include "tests/gen/ops.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define assert_has(text, words) assert_non_null(strstr(text, words))
#define assert_lacks(text, words) assert_null(strstr(text, words))

static void write_axpy(Rig *rig, Gen *g) {
    RIG_KERNEL (rig, 256, ARR_F32, ARR_F32) {
        Val x = gen_load(g, rig->in, rig->place);
        gen_store(g, rig->out, rig->place, gen_add(g, gen_with(g, OP_MUL, x, 3), x));
    }
}

/* ptxas may fuse only a multiply and an add that have no rounding mode. */
RIG_TEST(nothing_is_contracted) {
    rig_open_for(rig, 90);
    write_axpy(rig, g);
    rig_compile(rig);
    assert_has(rig->unit.ptx, "mul.rn.f32");
    assert_has(rig->unit.ptx, "add.rn.f32");
    assert_lacks(rig->unit.ptx, "fma");
    assert_has(rig->unit.ptx, ".reqntid 256");
}

RIG_TEST(fences_and_atomics_span_the_device) {
    rig_open_for(rig, 90);
    RIG_KERNEL (rig, 32, ARR_U32, ARR_U32) {
        Val flag = gen_atomic_load(g, rig->in);
        gen_fence(g);
        gen_atomic_store(g, rig->out, gen_compare_swap(g, rig->out, flag, gen_number(g, ARR_U32, 1)));
    }
    rig_compile(rig);
    assert_has(rig->unit.ptx, "ld.relaxed.gpu.global");
    assert_has(rig->unit.ptx, "fence.acq_rel.gpu");
    assert_has(rig->unit.ptx, "atom.relaxed.gpu.global.cas");
    assert_has(rig->unit.ptx, "st.relaxed.gpu.global");
}

RIG_TEST(a_vector_is_one_access) {
    rig_open_for(rig, 90);
    RIG_KERNEL (rig, 32, ARR_F32, ARR_F32) {
        Val values[4];
        gen_load_vector(g, rig->in, 4, values);
        for (int i = 0; i < 4; i++) values[i] = gen_with(g, OP_MAX, values[i], 1);
        gen_store_vector(g, rig->out, 4, values);
    }
    rig_compile(rig);
    assert_has(rig->unit.ptx, "ld.global.v4");
    assert_has(rig->unit.ptx, "st.global.v4");
    assert_has(rig->unit.ptx, "max.NaN.f32");
}

RIG_TEST(division_by_a_constant_is_a_multiply) {
    rig_open_for(rig, 90);
    RIG_KERNEL (rig, 32, ARR_I64, ARR_I64) {
        Val x = gen_get(g, rig->in);
        gen_set(g, rig->out, gen_add(g, gen_with(g, OP_QUOT, x, 7), gen_with(g, OP_IMOD, x, 10)));
    }
    rig_compile(rig);
    assert_has(rig->unit.ptx, "mul.hi");
    assert_lacks(rig->unit.ptx, "div.");
    assert_lacks(rig->unit.ptx, "rem.");
    assert_lacks(rig->unit.ptx, "selp");
}

RIG_TEST(a_loop_of_unknown_length_is_not_unrolled) {
    rig_open_for(rig, 90);
    RIG_KERNEL (rig, 32, ARR_F32, ARR_F32) {
        GEN_FOR (g, i, gen_int(g, 0), rig->place, gen_int(g, 1))
            gen_store(g, rig->out, i, gen_unary(g, OP_SQRT, gen_load(g, rig->in, i)));
    }
    rig_compile(rig);
    assert_has(rig->unit.ptx, "sqrt.rn");
    assert_lacks(strstr(rig->unit.ptx, "sqrt.rn") + 1, "sqrt.rn");
}

RIG_TEST(host_code_is_listed) {
    rig_open_for(rig, 0);
    write_axpy(rig, g);
    rig_compile(rig);
    assert_has(rig->unit.llvm, "fmul float");
}

static void compile_every_operation(Rig *rig, int capability, const char *header) {
    rig_open_for(rig, capability);
    ops_write_kernels(rig);
    rig_compile(rig);
    assert_has(rig->unit.ptx, header);
    assert_lacks(rig->unit.ptx, ".extern");
    assert_lacks(rig->unit.ptx, "\tsqrt.approx");
}

RIG_TEST(for_the_oldest_gpu) { compile_every_operation(rig, 75, ".version 8.1\n.target sm_75"); }
RIG_TEST(for_the_newest_gpu) { compile_every_operation(rig, 121, ".version 8.7\n.target sm_120"); }

static void every_operation_compiles(void **state) {
    if (!HAS_CUDA) skip();
    for_the_oldest_gpu(state);
    for_the_newest_gpu(state);
}

RIG_FAILURE(an_old_gpu_is_refused, "sm_70: GPUs from sm_75") { rig_open_for(rig, 70); }

RIG_FAILURE(mixed_operands_are_an_error, "add needs f32, not i64") {
    rig_open_for(rig, 0);
    RIG_KERNEL (rig, 1, ARR_F32, ARR_F32) gen_add(g, rig->place, gen_get(g, rig->in));
}

RIG_FAILURE(invalid_code_is_an_error, "does not dominate") {
    rig_open_for(rig, 0);
    RIG_KERNEL (rig, 1, ARR_F32, ARR_F32) {
        Val inner = {0};
        GEN_IF (g, gen_with(g, OP_EQ, rig->place, 0)) inner = gen_get(g, rig->in);
        gen_set(g, rig->out, inner);
    }
    rig_compile(rig);
}

RIG_FAILURE(a_missing_symbol_is_an_error, "no_such_function") {
    rig_open_for(rig, 0);
    RIG_KERNEL (rig, 1, ARR_F32, ARR_F32) {
        LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(g->context), NULL, 0, false);
        LLVMBuildCall2(g->builder, type, LLVMAddFunction(g->module, "no_such_function", type), NULL, 0, "");
    }
    rig_compile(rig);
    object_load(&rig->plan, &rig->error);
}

/* What LLVM held when it gave up is left allocated on purpose. */
extern void __lsan_disable(void) __attribute__((weak)), __lsan_enable(void) __attribute__((weak));

RIG_FAILURE(failing_to_select, "Cannot select") {
    rig_open_for(rig, 0);
    RIG_KERNEL (rig, 1, ARR_I64, ARR_I64) gen_set(g, rig->out, gpu_thread(g));
    rig_compile(rig);
}

static void a_fatal_error_in_llvm_is_survived(void **state) {
    if (__lsan_disable) __lsan_disable();
    failing_to_select(state);
    if (__lsan_enable) __lsan_enable();
    host_code_is_listed(state);
}

RIG_FAILURE(an_unwritable_dump_is_an_error, "cannot write /dev/null/") {
    rig_open_for(rig, 90);
    write_axpy(rig, g);
    setenv("ARR_DUMP", "/dev/null", true);
    rig_compile(rig);
}

static int forget_dump(void **) { return unsetenv("ARR_DUMP"); }

RIG_FAILURE(a_damaged_libdevice_is_an_error, "libdevice.10.bc is damaged") {
    rig_open_for(rig, 90);
    RIG_KERNEL (rig, 32, ARR_F32, ARR_F32) gen_set(g, rig->out, gen_unary(g, OP_EXP, gen_get(g, rig->in)));
    setenv("CUDA_HOME", DAMAGED_TOOLKIT, true);
    rig_compile(rig);
}

static int forget_toolkit(void **) { return unsetenv("CUDA_HOME"); }

static void compile_for_both(Rig *rig, Gen *g) {
    for (int capability = 90; capability >= 0; capability -= 90) {
        rig->plan.kernels.count = 0;
        rig_open_for(rig, capability);
        write_axpy(rig, g);
        rig_compile(rig);
    }
}

static void *compile_often(void *outcome) {
    Error *error = outcome;
    for (int i = 0; i < 10 && !error->failed; i++) *error = rig_try(compile_for_both);
    return NULL;
}

static void threads_compile_at_once(void **) {
    pthread_t threads[3];
    Error errors[3] = {0};
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, compile_often, &errors[i]), 0);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < 3; i++) rig_expect(errors[i], NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_compile_at_once),
        cmocka_unit_test(nothing_is_contracted),
        cmocka_unit_test(fences_and_atomics_span_the_device),
        cmocka_unit_test(a_vector_is_one_access),
        cmocka_unit_test(division_by_a_constant_is_a_multiply),
        cmocka_unit_test(a_loop_of_unknown_length_is_not_unrolled),
        cmocka_unit_test(host_code_is_listed),
        cmocka_unit_test(every_operation_compiles),
        cmocka_unit_test(an_old_gpu_is_refused),
        cmocka_unit_test(mixed_operands_are_an_error),
        cmocka_unit_test(invalid_code_is_an_error),
        cmocka_unit_test(a_missing_symbol_is_an_error),
        cmocka_unit_test(a_fatal_error_in_llvm_is_survived),
        cmocka_unit_test_teardown(an_unwritable_dump_is_an_error, forget_dump),
        cmocka_unit_test_teardown(a_damaged_libdevice_is_an_error, forget_toolkit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
