/* Folds at the same height, counted in tuples under them or over them, cannot depend on each other. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

enum { MAX_WIDTH = 16 };

typedef struct Group {
    Nodes folds;
    int width;
    Node *merged;
} Group;

typedef struct Place {
    Group *group;
    int first; /* of the fold's members, in the merged tuple */
} Place;

/* Variables are numbered by the tuple's width, so each combiner's move. */
static void add_results(Rewrite *r, Node *fold, int first, int width, Node **results) {
    Combiner old = ir_as_reduction(fold).combiner;
    Node **vars = NEW(r->c->arena, Node *, 2 * old.width);
    for (int i = 0; i < old.width; i++) {
        Type type = old.results[i]->is.type;
        vars[i] = ir_var(r->g, old.binder, first + i, type, NULL, 0);
        vars[old.width + i] = ir_var(r->g, old.binder, width + first + i, type, NULL, 0);
        results[first + i] = rewritten(r, old.results[i]);
    }
    ir_substitute(r->g, results + first, old.width, old.binder.level, vars);
}

static Node *merged(Rewrite *r, Group *group) {
    if (group->merged) return group->merged;
    const Place *places = r->env;
    Node **inputs = NEW(r->c->arena, Node *, 3 * group->width);
    Node **results = inputs + group->width, **identity = results + group->width;
    EACH (fold, group->folds) {
        Reduction old = ir_as_reduction(*fold);
        int first = places[(*fold)->id].first;
        for (int i = 0; i < old.combiner.width; i++) {
            inputs[first + i] = rewritten(r, old.inputs[i]);
            identity[first + i] = rewritten(r, old.combiner.identity[i]);
        }
        add_results(r, *fold, first, group->width, results);
    }
    Reduction any = ir_as_reduction(group->folds.items[0]);
    Combiner combiner = {any.combiner.binder, group->width, results, identity, any.combiner.commutes};
    return group->merged = ir_fold(r->g, combiner, inputs, rewritten(r, any.iota));
}

static Node *merge(Rewrite *r, Node *old) {
    if (old->is.kind != NODE_MEMBER) return NULL;
    Place place = ((const Place *)r->env)[old->in[0]->id];
    if (!place.group || place.group->folds.count == 1) return NULL;
    return ir_member(r->g, merged(r, place.group), place.first + old->is.number);
}

static Place join_group(Compilation *c, Map *groups, Node *fold, const Region *region, int height) {
    struct {
        const void *region, *iota, *iotas[MAX_AXES];
        int64_t height, level, flags;
    } key = {region, ir_as_reduction(fold).iota, {0}, height, fold->is.binder.level, fold->is.flags};
    EACH_AXIS (k, fold->axes) key.iotas[k] = fold->iotas[k];
    Group **group = (Group **)map_slot(c->arena, groups, &key, sizeof key);
    if (!*group || (*group)->width + fold->is.width > MAX_WIDTH) *group = NEW(c->arena, Group, 1);
    PUSH(c->arena, (*group)->folds, fold);
    (*group)->width += fold->is.width;
    return (Place){*group, (*group)->width - fold->is.width};
}

/* `costs` limits it to the folds down columns. */
static void merge_alike(Compilation *c, const int *heights, const Cost *costs) {
    Regions regions = find_regions(c);
    Place *places = NODE_TABLE_OF(c, Place);
    Map groups = {0};
    bool any = false;
    EACH (each, c->nodes) {
        Node *node = *each;
        const Region *region = regions.of[node->id];
        if (node->is.kind != NODE_FOLD || region->thread ||
            (costs && pattern_of(costs, node) != PATTERN_ACROSS))
            continue;
        places[node->id] = join_group(c, &groups, node, region, heights[node->id]);
        any |= places[node->id].first > 0;
    }
    if (any) rewrite(c, merge, places);
}

static int *heights_from_leaves(Compilation *c) {
    int *heights = NODE_TABLE_OF(c, int);
    EACH (each, c->nodes) {
        const Node *node = *each;
        int height = 0;
        for (int i = 0; i < node->count; i++)
            if (heights[node->in[i]->id] > height) height = heights[node->in[i]->id];
        heights[node->id] = height + (node->is.width > 0);
    }
    return heights;
}

static int *heights_from_roots(Compilation *c) {
    int *heights = NODE_TABLE_OF(c, int);
    for (int n = c->nodes.count - 1; n >= 0; n--) {
        const Node *node = c->nodes.items[n];
        int height = heights[node->id] + (node->is.width > 0);
        for (int i = 0; i < node->count; i++)
            if (height > heights[node->in[i]->id]) heights[node->in[i]->id] = height;
    }
    return heights;
}

/* A fold down columns is a pass of its own, so it is worth holding one back to meet another. */
void merge_folds(Compilation *c) {
    merge_alike(c, heights_from_leaves(c), NULL);
    merge_alike(c, heights_from_roots(c), find_costs(c));
}
