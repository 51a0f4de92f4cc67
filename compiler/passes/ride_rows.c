/* A fold down the columns of a matrix can take the rows while those are on chip: for a fold along each row,
 * or to be stored. Where one warp holds a row for the one fold that it needs, the schedule does better by
 * itself. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/kept.h"
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

#include <limits.h>

enum { SHORTEST_ROW = 64, SHARED_ROW = 256, WARPS_ROW = 512, LONGEST_ROW = 8192, ROWS_PER_PROCESSOR = 16 };
enum { MOST_PASSES = 64 }; /* that each fold is compared with */
enum { WIDEST = 16 };      /* bytes of a column's totals */

static bool is_matrix_fold(const Cost *costs, const Node *node, Pattern pattern) {
    return node->is.kind == NODE_FOLD && rank_of(node->axes) == 1 && !ir_as_reduction(node).iota->ragged &&
           pattern_of(costs, node) == pattern;
}

static Node *row_count(const Node *fold) { return ir_extent(fold->iotas[top_bit(fold->axes)]); }

static bool can_ride(Compilation *c, const Node *columns, int shortest) {
    Combiner combiner = ir_as_reduction(columns).combiner;
    if (columns->is.flags != COMMUTES) return false;
    size_t bytes = 0;
    for (int i = 0; i < combiner.width; i++) {
        bytes += arr_type_size(combiner.results[i]->is.type);
        if (combiner.results[i]->axes || bytes > WIDEST) return false;
    }
    Sizes *sizes = &c->sizes;
    Size length = size_of(sizes, columns), count = size_of_extent(sizes, ir_length(columns));
    return size_is_known(sizes, row_count(columns)) && size_reaches(sizes, length, shortest) &&
           !size_reaches(sizes, length, LONGEST_ROW + 1) &&
           size_reaches(sizes, count, (double)ROWS_PER_PROCESSOR * device_processors(c)) &&
           size_reaches(sizes, size_times(sizes, count, length),
                        (double)c->tuning.ridden_fill * device_threads(c));
}

static bool crosses(const Node *columns, const Node *rows) {
    return ir_length(columns) == row_count(rows) && ir_length(rows) == row_count(columns);
}

typedef struct Survey {
    Regions regions;
    const Cost *costs;
    const Node **under; /* by id: the latest fold along rows that a node is made from */
    int *after;         /* and the id of the latest fold down columns */
    Nodes passes;       /* over whole matrices: folds along their rows, and those that are stored anyway */
} Survey;

static void find_fold_under(const Survey *s, const Node *node) {
    NodeKind kind = node->is.kind;
    const Region *region = s->regions.of[node->id];
    const Node **own = &s->under[node->id];
    if (kind != NODE_OP && kind != NODE_CHECK && kind != NODE_INDEX && kind != NODE_MEMBER &&
        kind != NODE_FOLD)
        return;
    for (int i = 0; i < node->count; i++) {
        const Node *operand = node->in[i];
        bool is_rows =
            s->regions.of[operand->id] == region && is_matrix_fold(s->costs, operand, PATTERN_ALONG);
        const Node *fold = is_rows ? operand : operand->is.kind == NODE_FOLD ? NULL : s->under[operand->id];
        if (fold && s->regions.of[fold->id] == region && (!*own || fold->id > (*own)->id)) *own = fold;
    }
}

static Survey survey(Compilation *c) {
    Survey s = {find_regions(c), find_costs(c), NODE_TABLE_OF(c, const Node *), NODE_TABLE_OF(c, int)};
    const bool *kept = find_kept(c);
    EACH (each, c->nodes) {
        Node *node = *each;
        int *after = &s.after[node->id];
        for (int i = 0; i < node->count; i++)
            if (s.after[node->in[i]->id] > *after) *after = s.after[node->in[i]->id];
        if (node->is.kind == NODE_SCAN && rank_of(node->axes) == 2)
            *after = INT_MAX; /* it has its own pass */
        if (s.regions.of[node->id]->thread) continue;
        if (is_matrix_fold(s.costs, node, PATTERN_ACROSS)) *after = node->id;
        find_fold_under(&s, node);
        Cost cost = s.costs[node->id];
        bool is_map = kept[node->id] && node->is.kind == NODE_OP && rank_of(node->axes) == 2 && !cost.loops &&
                      cost.along >> top_bit(node->axes);
        if ((is_map || is_matrix_fold(s.costs, node, PATTERN_ALONG)) && s.passes.count < MOST_PASSES)
            PUSH(c->arena, s.passes, node);
    }
    return s;
}

/* Whether the pass reads or makes a matrix that the fold reads, and need not wait for it. */
static bool can_share(const Survey *s, const Node *columns, Node *pass) {
    if (s->regions.of[pass->id] != s->regions.of[columns->id] || s->after[pass->id] >= columns->id)
        return false;
    bool has_shape = pass->is.width
                         ? crosses(columns, pass)
                         : row_count(pass) == row_count(columns) &&
                               ir_extent(pass->iotas[__builtin_ctz(pass->axes)]) == ir_length(columns);
    uint64_t streams = s->costs[pass->id].streams | cost_of_all(s->costs, &pass, 1).streams;
    return has_shape && streams & s->costs[columns->id].streams;
}

static bool rides(Compilation *c, const Survey *s, const Node *columns) {
    const Node *rows = s->under[columns->id];
    if (rows)
        return crosses(columns, rows) &&
               can_ride(c, columns, s->under[rows->id] ? SHORTEST_ROW : WARPS_ROW + 1);
    EACH (pass, s->passes)
        if (can_share(s, columns, *pass)) return can_ride(c, columns, SHARED_ROW);
    return false;
}

void ride_rows(Compilation *c) {
    Survey s = survey(c);
    bool *chosen = NODE_TABLE_OF(c, bool);
    EACH (node, c->nodes)
        chosen[(*node)->id] = s.after[(*node)->id] == (*node)->id && (*node)->is.width && rides(c, &s, *node);
    mark_nodes(c, chosen, RIDES_ROWS);
}
