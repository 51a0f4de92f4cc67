/* Code written with gen.h gives the right answers, on any device. */
#include "tests/gen/ops.h"

#include <float.h>
#include <string.h>

enum { N = 256 };

RIG_TEST(every_operation_agrees_with_the_evaluator) {
    rig_open(rig);
    ops_write_kernels(rig);
    rig_compile(rig);
    ops_check_kernels(rig);
}

static void add_to(Gen *g, Var sum, Val x) { gen_set(g, sum, gen_add(g, gen_get(g, sum), x)); }

RIG_TEST(loops_and_ifs_nest_and_leave_early) {
    rig_open(rig);
    RIG_KERNEL (rig, 64, ARR_I64, ARR_I64) {
        Var sum = gen_var(g, gen_int(g, 0));
        GEN_FOR (g, i, gen_int(g, 5), rig->place, gen_int(g, 3)) {
            GEN_IF (g, gen_less(g, gen_int(g, 100), i)) {
                add_to(g, sum, gen_int(g, 1000));
                gen_while(g, gen_with(g, OP_NE, gen_with(g, OP_REM, i, 7), 0));
            }
            Var rest = gen_var(g, i);
            GEN_LOOP (g) {
                gen_while(g, gen_with(g, OP_NE, gen_get(g, rest), 0));
                add_to(g, sum, gen_get(g, rest));
                gen_set(g, rest, gen_with(g, OP_SHR, gen_get(g, rest), 1));
            }
        }
        gen_store(g, rig->out, rig->place, gen_get(g, sum));
    }
    rig_compile(rig);
    int64_t out[N] = {0};
    rig_run(rig, 0, N, (Bytes){0}, BYTES(out));
    for (int place = 0; place < N; place++) {
        int sum = 0;
        for (int i = 5; i < place; i += 3) {
            if (i > 100) sum += 1000;
            if (i > 100 && i % 7 == 0) break;
            for (int rest = i; rest; rest >>= 1) sum += rest;
        }
        assert_int_equal(out[place], sum);
    }
}

static void append_digit(Gen *g, Var trace, Val digit) {
    gen_set(g, trace, gen_add(g, gen_with(g, OP_MUL, gen_get(g, trace), 10), digit));
}

RIG_TEST(code_added_to_an_outer_scope_runs_before_the_open_ones) {
    rig_open(rig);
    RIG_KERNEL (rig, 1, ARR_I64, ARR_I64) {
        Scope *top = g->scope, *loop = NULL;
        Var trace = gen_var(g, gen_int(g, 1));
        GEN_FOR (g, i, gen_int(g, 5), gen_int(g, 7), gen_int(g, 1)) {
            loop = g->scope;
            assert_int_equal(loop->depth, top->depth + 1);
            GEN_IF (g, gen_with(g, OP_EQ, i, 6)) {
                Val hoisted = {0};
                append_digit(g, trace, gen_int(g, 9));
                GEN_IN (g, loop) append_digit(g, trace, i);
                GEN_IN (g, top) {
                    GEN_FOR (g, j, gen_int(g, 2), gen_int(g, 4), gen_int(g, 1)) {
                        append_digit(g, trace, j);
                        GEN_IN (g, top) append_digit(g, trace, gen_int(g, 0));
                    }
                    hoisted = gen_with(g, OP_REM, gen_get(g, trace), 10);
                }
                append_digit(g, trace, hoisted);
            }
        }
        assert_true(loop->closed && !top->closed);
        gen_store(g, rig->out, rig->place, gen_get(g, trace));
    }
    rig_compile(rig);
    int64_t out[1] = {0};
    rig_run(rig, 0, 1, (Bytes){0}, BYTES(out));
    assert_int_equal(out[0], 10235693);
}

RIG_TEST(vectors_of_every_type_keep_their_lanes_apart) {
    enum { LANES = 8 };
    rig_open(rig);
    for (Type type = 0; (int)type < TYPE_COUNT; type++)
        RIG_KERNEL (rig, 1, type, type) {
            Val values[LANES], reversed[LANES];
            gen_load_vector(g, rig->in, LANES, values);
            for (int i = 0; i < LANES; i++) reversed[i] = values[LANES - 1 - i];
            gen_store_vector(g, rig->out, LANES, reversed);
        }
    rig_compile(rig);
    for (Type type = 0; (int)type < TYPE_COUNT; type++) {
        uint8_t in[LANES * sizeof(Scalar)], out[sizeof in] = {0};
        size_t size = arr_type_size(type);
        for (size_t i = 0; i < sizeof in; i++) in[i] = type == ARR_BOOL ? i % 3 == 0 : i;
        rig_run(rig, type, 1, (Bytes){in, LANES * size}, (Bytes){out, LANES * size});
        for (int i = 0; i < LANES; i++)
            assert_memory_equal(out + i * size, in + (LANES - 1 - i) * size, size);
    }
}

RIG_TEST(tables_locals_and_constants_hold_their_values) {
    static const float table[4][2] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}};
    rig_open(rig);
    RIG_KERNEL (rig, 5, ARR_C64, ARR_C64) {
        Ptr from = gen_table(g, ARR_C64, table, 4), local = gen_local(g, ARR_C64, 5);
        GEN_FOR (g, i, gen_int(g, 0), gen_int(g, 4), gen_int(g, 1))
            gen_store(g, local, i, gen_load(g, from, i));
        gen_store(g, local, gen_int(g, 4), gen_const(g, ARR_C64, (Scalar){.c64 = {9, 10}}));
        gen_store(g, rig->out, rig->place, gen_load(g, local, rig->place));
    }
    rig_compile(rig);
    float out[10] = {0};
    rig_run(rig, 0, 5, (Bytes){0}, BYTES(out));
    for (int i = 0; i < 10; i++) assert_true(out[i] == i + 1);
}

static void check_atomic(Rig *rig, int kernel, Op op, Type type) {
    Scalar want = scalar_of_int(type, 6), got = want;
    for (int i = 0; i < N; i++)
        want = scalar_apply(op, type, type, (Scalar[]){want, scalar_of_int(type, 3 * i - 100)});
    rig_run(rig, kernel, N, (Bytes){0}, (Bytes){&got, arr_type_size(type)});
    assert_memory_equal(&got, &want, arr_type_size(type));
}

RIG_TEST(atomics_combine_every_contribution) {
    rig_open(rig);
    for (Op op = 0; op <= OP_HYPOT; op++)
        for (Type type = 0; (int)type < TYPE_COUNT; type++) {
            if (!gen_has_atomic(op, type)) continue;
            RIG_KERNEL (rig, 64, type, type) {
                Val x = gen_with(g, OP_SUB, gen_with(g, OP_MUL, rig->place, 3), 100);
                gen_atomic(g, op, rig->out, gen_convert(g, type, x));
            }
        }
    rig_compile(rig);
    int kernel = 0;
    for (Op op = 0; op <= OP_HYPOT; op++)
        for (Type type = 0; (int)type < TYPE_COUNT; type++)
            if (gen_has_atomic(op, type)) check_atomic(rig, kernel++, op, type);
    assert_int_equal(kernel, 6 * 4 + 2);
}

RIG_TEST(atomic_sums_keep_subnormals) {
    rig_open(rig);
    RIG_KERNEL (rig, 64, ARR_F32, ARR_F32) gen_atomic(g, OP_ADD, rig->out, gen_get(g, rig->in));
    rig_compile(rig);
    float in[] = {FLT_TRUE_MIN}, out[] = {0};
    rig_run(rig, 0, N, BYTES(in), BYTES(out));
    assert_true(out[0] == N * FLT_TRUE_MIN);
}

RIG_TEST(a_lock_guards_a_counter) {
    rig_open(rig);
    RIG_KERNEL (rig, 64, ARR_U32, ARR_U32) {
        Val free = gen_number(g, ARR_U32, 0), one = gen_number(g, ARR_U32, 1);
        GEN_LOOP (g) gen_while(g, gen_binary(g, OP_NE, gen_compare_swap(g, rig->out, free, one), free));
        gen_fence(g);
        Ptr counter = gen_offset(g, rig->out, one);
        gen_atomic_store(g, counter, gen_add(g, gen_atomic_load(g, counter), one));
        gen_fence(g);
        gen_atomic_store(g, rig->out, free);
    }
    rig_compile(rig);
    uint32_t out[2] = {0};
    rig_run(rig, 0, N, (Bytes){0}, BYTES(out));
    assert_int_equal(out[1], N);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_agrees_with_the_evaluator),
        cmocka_unit_test(loops_and_ifs_nest_and_leave_early),
        cmocka_unit_test(code_added_to_an_outer_scope_runs_before_the_open_ones),
        cmocka_unit_test(vectors_of_every_type_keep_their_lanes_apart),
        cmocka_unit_test(tables_locals_and_constants_hold_their_values),
        cmocka_unit_test(atomics_combine_every_contribution),
        cmocka_unit_test(atomic_sums_keep_subnormals),
        cmocka_unit_test(a_lock_guards_a_counter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
