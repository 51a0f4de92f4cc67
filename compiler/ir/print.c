/* The graph as text, a line for each node. */
#include "compiler/ir/ir.h"

#include <inttypes.h>

static const char *const kind_names[] = {
    [NODE_CONST] = "const",   [NODE_PROPERTY] = "property", [NODE_PARAM] = "param",
    [NODE_TABLE] = "table",   [NODE_IOTA] = "iota",         [NODE_VAR] = "var",
    [NODE_OP] = "op",         [NODE_CHECK] = "check",       [NODE_INDEX] = "index",
    [NODE_STORE] = "store",   [NODE_FOLD] = "fold",         [NODE_SCAN] = "scan",
    [NODE_SORT] = "sort",     [NODE_LOOP] = "loop",         [NODE_SCATTER] = "scatter",
    [NODE_MEMBER] = "member", [NODE_FOREIGN] = "foreign",
};

static void print_operand(Arena *arena, Text *out, const Node *node) {
    Type type = node->is.type;
    if (ir_is_const(node) && type_in(type, BOOLS | INTEGERS))
        text_add(arena, out, " %" PRId64, node->is.value.i);
    else if (ir_is_const(node) && type_in(type, REALS))
        text_add(arena, out, " %g", scalar_to_double(type, node->is.value));
    else
        text_add(arena, out, " %%%d", node->id);
}

static void print_attributes(Arena *arena, Text *out, const Attributes *is) {
    static const char *const properties[] = {"value", "extent", "stride", "dense", "remote"};
    static const char *const flags[] = {
        "commutes",   "exclusive",   "unique",     "combines",      "unset",        "in_thread",
        "descending", "chunked",     "chunk_rows", "rides_scan",    "across_ranks", "rides_march",
        "held_along", "held_across", "rides_rows", "several_steps", "batched",      "rides_map"};
    if (is->kind == NODE_PROPERTY) {
        text_add(arena, out, " %s(%d, %d)", properties[is->flags], is->number, is->axis);
        return;
    }
    if (is->kind == NODE_PARAM || is->kind == NODE_IOTA || is->kind == NODE_VAR || is->kind == NODE_MEMBER)
        text_add(arena, out, ".%d", is->number);
    if (is->kind == NODE_FOREIGN) text_add(arena, out, ".%d(%s)", is->number, (const char *)is->data);
    if (is->binder.id) text_add(arena, out, " <%d>", is->binder.id);
    if (is->partial) text_add(arena, out, " partial(%#x)", is->partial);
    for (int bit = 0; bit < COUNT_OF(flags); bit++)
        if (is->flags >> bit & 1) text_add(arena, out, " %s", flags[bit]);
}

static void print_node(Arena *arena, Text *out, const Node *node) {
    text_add(arena, out, "  %%%d: %s[", node->id, node->is.width ? "tuple" : arr_type_name(node->is.type));
    EACH_AXIS (k, node->axes) text_add(arena, out, node->axes & (AXIS(k) - 1) ? ", %d" : "%d", k);
    text_add(arena, out, "] = %s",
             node->is.kind == NODE_OP ? op_table[node->is.op].name : kind_names[node->is.kind]);
    print_attributes(arena, out, &node->is);
    for (int i = 0; i < node->count; i++) print_operand(arena, out, node->in[i]);
    text_add(arena, out, "\n");
}

static void print_roots(Arena *arena, Text *out, const char *name, Nodes roots) {
    if (!roots.count) return;
    text_add(arena, out, "  %s", name);
    EACH (root, roots) print_operand(arena, out, *root);
    text_add(arena, out, "\n");
}

const char *ir_print(Arena *arena, const Function *function) {
    Text out = {0};
    text_add(arena, &out, "fn %s {\n", function->name);
    Nodes nodes = ir_reachable(arena, function);
    EACH (node, nodes)
        if (!ir_is_const(*node) || !type_in((*node)->is.type, REALS)) print_node(arena, &out, *node);
    print_roots(arena, &out, "preconditions", function->preconditions);
    print_roots(arena, &out, "effects", function->effects);
    print_roots(arena, &out, "results", function->results);
    text_add(arena, &out, "}\n");
    return out.chars;
}
