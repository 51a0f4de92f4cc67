/* Runs across the ranks of a communicator. tests/cli/ranks_test.py starts three of these. */
#include "fixture.h"

#include <arr/mpi.h>
#include <errno.h>
#include <string.h>

enum { LENGTH = 100 };

static arr_ranks *ranks; /* in the reverse of the world's order */

/* Gives 0, 1, 2 and so on, and takes what it is given. */
typedef struct Ends {
    int64_t next, given, fail_at;
    int64_t place, taken, length, out[LENGTH];
} Ends;

static int64_t give(void *to, size_t bytes, void *env) {
    Ends *ends = env;
    for (size_t i = 0; i < bytes / sizeof(int64_t); i++, ends->given++)
        if ((((int64_t *)to)[i] = ends->next++) == ends->fail_at) return errno = EIO, -1;
    return (int64_t)bytes;
}

static bool give_from(int64_t row, void *env) { return ((Ends *)env)->next = row, true; }
static bool take_from(int64_t row, void *env) { return ((Ends *)env)->place = row, true; }
static bool end(int64_t length, void *env) { return ((Ends *)env)->length = length, true; }

static bool take(const void *data, size_t bytes, void *env) {
    Ends *ends = env;
    memcpy(ends->out + ends->place + ends->taken, data, bytes);
    ends->taken += (int64_t)(bytes / sizeof(int64_t));
    return true;
}

static arr_program *doubling(arr_graph *g) {
    arr_param(g, "s", "seq i64");
    arr_program *program = arr_compile(context, g, arr_expr(g, "mapSeq(x => 2 * x, s)"));
    arr_graph_free(g);
    return program;
}

static bool runs(arr_ranks *among, arr_program *program, Ends *ends, arr_seeker *seek) {
    arr_array *source = arr_array_source(context, "the counter", ARR_I64, 1, (int64_t[]){LENGTH}, give, ends),
              *result;
    assert_true(arr_array_set_seeker(source, give_from));
    arr_sink sink = {.write = take, .end = end, .env = ends, .seek = seek};
    bool ok = arr_run_across(among, program, &source, 1, &sink, &result, 1);
    arr_array_free(source);
    for (int64_t i = ends->place; ok && i < ends->place + ends->taken; i++)
        assert_int_equal(ends->out[i], 2 * i);
    assert_true(!ok || ends->length == LENGTH);
    return ok;
}

static void each_rank_reads_and_writes_only_its_part(void **state) {
    arr_program *program = doubling(arr_graph_new_across());
    Ends part = {.fail_at = -1}, whole = part, alone = part;
    assert_true(runs(ranks, program, &part, take_from));
    assert_int_equal(part.place, ((int[]){0, 34, 67})[ranks->rank]);
    assert_int_equal(part.taken, ranks->rank ? 33 : 34);
    assert_int_equal(part.given, part.taken);

    assert_true(runs(ranks, program, &whole, NULL));
    assert_int_equal(whole.given, part.given);
    assert_int_equal(whole.taken, LENGTH);

    assert_true(runs(NULL, program, &alone, take_from));
    assert_int_equal(alone.taken, LENGTH);
    arr_program_free(program);
}

static void a_failure_reaches_all_and_does_not_last(void **state) {
    arr_program *program = doubling(arr_graph_new_across());
    assert_false(runs(ranks, program, &(Ends){.fail_at = LENGTH - 1}, take_from));
    assert_string_equal(arr_error_message(context), "cannot read the counter: Input/output error");
    assert_non_null(strstr(arr_error(context), "rank 2 of 3"));
    assert_true(runs(ranks, program, &(Ends){.fail_at = -1}, take_from));
    arr_program_free(program);
}

static void a_graph_must_be_made_for_ranks(void **state) {
    arr_program *program = doubling(arr_graph_new());
    assert_false(runs(ranks, program, &(Ends){.fail_at = -1}, take_from));
    assert_non_null(strstr(arr_error(context), "arr_graph_new_across"));
    arr_program_free(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rank_reads_and_writes_only_its_part),
        cmocka_unit_test(a_failure_reaches_all_and_does_not_last),
        cmocka_unit_test(a_graph_must_be_made_for_ranks),
    };
    int rank;
    MPI_Comm reversed;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    ranks = arr_mpi_ranks(reversed);
    context = arr_context_of_rank(ranks, NULL);
    arr_context_set_memory(context, 256);
    int failed = cmocka_run_group_tests(tests, NULL, close_context);
    failed |= arr_mpi_start() != NULL;
    MPI_Finalize(); /* too soon, which must not end the process */
    failed |= ranks->meet(ranks, 0, NULL) || arr_mpi_ranks(MPI_COMM_WORLD);
    ranks->free(ranks);
    return failed;
}
