/* A fold down the columns of a matrix that needs a fold along each row can take the rows while those are on
 * chip. Where one warp holds a row for one fold, the schedule does better by itself. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

enum { SHORTEST_ROW = 64, WARPS_ROW = 512, LONGEST_ROW = 8192, ROWS_PER_PROCESSOR = 16 };
enum { WIDEST = 16 }; /* bytes of a column's totals */

static bool is_matrix_fold(const Cost *costs, const Node *node, Pattern pattern) {
    return node->is.kind == NODE_FOLD && rank_of(node->axes) == 1 && !ir_as_reduction(node).iota->ragged &&
           pattern_of(costs, node) == pattern;
}

static Node *row_count(const Node *fold) { return ir_extent(fold->iotas[top_bit(fold->axes)]); }

static bool can_ride(Compilation *c, const Node *columns, const Node *rows, bool is_one_fold) {
    Combiner combiner = ir_as_reduction(columns).combiner;
    if (columns->is.flags != COMMUTES) return false;
    size_t bytes = 0;
    for (int i = 0; i < combiner.width; i++) {
        bytes += arr_type_size(combiner.results[i]->is.type);
        if (combiner.results[i]->axes || bytes > WIDEST) return false;
    }
    if (ir_length(columns) != row_count(rows) || ir_length(rows) != row_count(columns)) return false;
    Sizes *sizes = &c->sizes;
    Size length = size_of_extent(sizes, ir_length(rows)), count = size_of(sizes, rows);
    return size_is_known(sizes, ir_length(rows)) &&
           size_reaches(sizes, length, is_one_fold ? WARPS_ROW + 1 : SHORTEST_ROW) &&
           !size_reaches(sizes, length, LONGEST_ROW + 1) &&
           size_reaches(sizes, count, (double)ROWS_PER_PROCESSOR * device_processors(c)) &&
           size_reaches(sizes, size_times(sizes, count, length),
                        (double)c->tuning.ridden_fill * device_threads(c));
}

void ride_rows(Compilation *c) {
    Regions regions = find_regions(c);
    const Cost *costs = find_costs(c);
    const Node **under =
        NODE_TABLE_OF(c, const Node *); /* the latest fold along rows that a node is made from */
    bool *rides = NODE_TABLE_OF(c, bool);
    EACH (each, c->nodes) {
        const Node *node = *each, **own = &under[node->id];
        NodeKind kind = node->is.kind;
        const Region *region = regions.of[node->id];
        if (region->thread || (kind != NODE_OP && kind != NODE_CHECK && kind != NODE_INDEX &&
                               kind != NODE_MEMBER && kind != NODE_FOLD))
            continue;
        for (int i = 0; i < node->count; i++) {
            const Node *operand = node->in[i];
            bool is_rows = regions.of[operand->id] == region && is_matrix_fold(costs, operand, PATTERN_ALONG);
            const Node *fold = is_rows ? operand : operand->is.kind == NODE_FOLD ? NULL : under[operand->id];
            if (fold && regions.of[fold->id] == region && (!*own || fold->id > (*own)->id)) *own = fold;
        }
        rides[node->id] = *own && is_matrix_fold(costs, node, PATTERN_ACROSS) &&
                          can_ride(c, node, *own, !under[(*own)->id]);
    }
    mark_nodes(c, rides, RIDES_ROWS);
}
