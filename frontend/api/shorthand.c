/* Short forms of arr_call for the common operations. */
#include <arr/graph.h>

arr_val arr_add(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "+", a, b); }
arr_val arr_sub(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "-", a, b); }
arr_val arr_mul(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "*", a, b); }
arr_val arr_div(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "/", a, b); }
arr_val arr_floor_div(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "//", a, b); }
arr_val arr_mod(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "%", a, b); }
arr_val arr_pow(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "**", a, b); }
arr_val arr_matmul(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "@", a, b); }
arr_val arr_eq(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "==", a, b); }
arr_val arr_ne(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "!=", a, b); }
arr_val arr_lt(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "<", a, b); }
arr_val arr_le(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "<=", a, b); }
arr_val arr_gt(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, ">", a, b); }
arr_val arr_ge(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, ">=", a, b); }
arr_val arr_and(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "&&", a, b); }
arr_val arr_or(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "||", a, b); }
arr_val arr_neg(arr_graph *g, arr_val a) { return ARR_CALL(g, "-", a); }
arr_val arr_not(arr_graph *g, arr_val a) { return ARR_CALL(g, "!", a); }
arr_val arr_abs(arr_graph *g, arr_val a) { return ARR_CALL(g, "abs", a); }
arr_val arr_sqrt(arr_graph *g, arr_val a) { return ARR_CALL(g, "sqrt", a); }
arr_val arr_exp(arr_graph *g, arr_val a) { return ARR_CALL(g, "exp", a); }
arr_val arr_log(arr_graph *g, arr_val a) { return ARR_CALL(g, "log", a); }
arr_val arr_min(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "min", a, b); }
arr_val arr_max(arr_graph *g, arr_val a, arr_val b) { return ARR_CALL(g, "max", a, b); }
arr_val arr_where(arr_graph *g, arr_val condition, arr_val a, arr_val b) {
    return ARR_CALL(g, "where", condition, a, b);
}
arr_val arr_shape(arr_graph *g, arr_val a) { return ARR_CALL(g, "shape", a); }
arr_val arr_len(arr_graph *g, arr_val a) { return ARR_CALL(g, "len", a); }
arr_val arr_range(arr_graph *g, arr_val n) { return ARR_CALL(g, "range", n); }
arr_val arr_fill(arr_graph *g, arr_val shape, arr_val value) { return ARR_CALL(g, "fill", shape, value); }
arr_val arr_generate(arr_graph *g, arr_val shape, arr_val f) { return ARR_CALL(g, "generate", shape, f); }
arr_val arr_reshape(arr_graph *g, arr_val a, arr_val shape) { return ARR_CALL(g, "reshape", a, shape); }
arr_val arr_transpose(arr_graph *g, arr_val a) { return ARR_CALL(g, "transpose", a); }
arr_val arr_map(arr_graph *g, arr_val f, arr_val a) { return ARR_CALL(g, "map", f, a); }
arr_val arr_zip_with(arr_graph *g, arr_val f, arr_val a, arr_val b) {
    return ARR_CALL(g, "zipWith", f, a, b);
}
arr_val arr_fold(arr_graph *g, arr_val f, arr_val z, arr_val a) { return ARR_CALL(g, "fold", f, z, a); }
arr_val arr_scan(arr_graph *g, arr_val f, arr_val z, arr_val a) { return ARR_CALL(g, "scan", f, z, a); }
arr_val arr_sum(arr_graph *g, arr_val a) { return ARR_CALL(g, "sum", a); }
arr_val arr_filter(arr_graph *g, arr_val p, arr_val a) { return ARR_CALL(g, "filter", p, a); }
arr_val arr_permute(arr_graph *g, arr_val f, arr_val dest, arr_val idx, arr_val values) {
    return ARR_CALL(g, "permute", f, dest, idx, values);
}
arr_val arr_stencil(arr_graph *g, arr_val f, arr_val a, arr_val boundary) {
    return ARR_CALL(g, "stencil", f, a, boundary);
}
arr_val arr_sort(arr_graph *g, arr_val a) { return ARR_CALL(g, "sort", a); }
