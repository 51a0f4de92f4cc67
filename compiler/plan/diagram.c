/* The schedule in Graphviz's dot: a box for each task, a frame for each loop, and an arrow for each array. */
#include "compiler/plan/planner.h"

#include <string.h>

typedef struct Diagram {
    Planner *p;
    Arena *arena;
    Text text;
    Map arrows; /* those that have been drawn */
} Diagram;

#define DRAW(d, ...) text_add((d)->arena, &(d)->text, __VA_ARGS__)

/* A label has users' text in it, in which dot would take a backslash or an ampersand for an escape. */
static void draw_label(Diagram *d, const char *text) {
    DRAW(d, "label=\"");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c == '\n')
            DRAW(d, "\\l");
        else if (*c == '&')
            DRAW(d, "&amp;");
        else
            DRAW(d, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c < ' ' ? ' ' : *c);
    DRAW(d, "\"");
}

static void draw_boxes(Diagram *d, const Region *region) {
    EACH (task, region->tasks) {
        const Region *body = body_of(d->p->s, *task);
        if (body) DRAW(d, "  subgraph cluster%d {\n  style=\"rounded,dashed\"\n", (*task)->id);
        DRAW(d, "  task%d [fillcolor=%s, ", (*task)->id, (*task)->launches ? "aliceblue" : "whitesmoke");
        draw_label(d, explain_task(d->p, *task));
        DRAW(d, "]\n");
        if (body) draw_boxes(d, body), DRAW(d, "  }\n");
    }
}

/* The box that an array comes from, or NULL. The state of a loop comes from the loop's own. */
static const char *origin_of(Diagram *d, const Node *node) {
    if (node->is.kind == NODE_PARAM)
        return arena_printf(d->arena, "\"argument %d\"", (int)node->is.number + 1);
    const Buffer *buffer = buffer_of(d->p->s, node);
    const Task *maker = !buffer ? NULL : buffer->maker ? buffer->maker : buffer->region->task;
    return maker ? arena_printf(d->arena, "task%d", maker->id) : NULL;
}

static void draw_arrow(Diagram *d, const Node *node, const char *to, const char *style) {
    const char *from = origin_of(d, node);
    if (!from || strcmp(from, to) == 0) return;
    const char *key = arena_printf(d->arena, "%d %s", node->id, to);
    void **drawn = map_slot(d->arena, &d->arrows, key, strlen(key));
    if (*drawn) return;
    *drawn = d;
    DRAW(d, "  %s -> %s [%slabel=\" %s\"]\n", from, to, style, explain_array(d->p, node));
}

static void draw_inputs(Diagram *d, const Task *task, const char *to, const char *style) {
    EACH (node, task->reads) draw_arrow(d, *node, to, style);
    EACH (take, task->takes) draw_arrow(d, take->source, to, style);
}

static void draw_arrows(Diagram *d, const Region *region) {
    EACH (task, region->tasks) {
        const char *box = arena_printf(d->arena, "task%d", (*task)->id);
        const Region *body = body_of(d->p->s, *task);
        draw_inputs(d, *task, box, "");
        if (body) draw_arrows(d, body), draw_inputs(d, body->end, box, "style=dashed, constraint=false, ");
    }
}

const char *draw_diagram(Planner *p) {
    Diagram d = {p, p->c->arena};
    const Region *root = p->s->regions.root;
    DRAW(&d,
         "digraph kernels {\n  node [shape=box, style=\"filled,rounded\", fontname=monospace, fontsize=10]\n"
         "  edge [fontname=monospace, fontsize=10]\n");
    draw_boxes(&d, root);
    DRAW(&d, "  node [shape=ellipse, style=solid]\n  results\n");
    draw_arrows(&d, root);
    draw_inputs(&d, root->end, "results", "");
    return arena_printf(&p->plan->arena, "%s}\n", d.text.chars);
}
