/* The schedule in words: each kernel, the source lines in it, the bytes that it moves, and why it stores
 * them. */
#include "compiler/plan/planner.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_QUOTED = 100 };

typedef struct Report {
    Planner *p;
    Arena *arena;
    Text text;
    int indent;
} Report;

#define SAY(r, format, ...) text_add((r)->arena, &(r)->text, "%*s" format "\n", (r)->indent, "", __VA_ARGS__)

static double example_of(Report *r, Size size) { return size_example(&r->p->c->sizes, size); }

static double bytes_of(Report *r, const Node *node) {
    return example_of(r, size_of(&r->p->c->sizes, node)) * (double)arr_type_size(node->is.type);
}

static const char *as_bytes(Report *r, double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    int unit = 0;
    for (; bytes >= 10000 && unit < COUNT_OF(units) - 1; unit++) bytes /= 1000;
    return arena_printf(r->arena, "%.0f %s", bytes, units[unit]);
}

/* An extent that is only known at run time is shown as "?". */
static const char *as_shape(Report *r, Nodes iotas) {
    Sizes *sizes = &r->p->c->sizes;
    Text text = {0};
    text_add(r->arena, &text, "[");
    EACH (iota, iotas) {
        const Node *extent = ir_extent(*iota);
        text_add(r->arena, &text, "%s", iota == iotas.items ? "" : ", ");
        if (size_is_known(sizes, extent))
            text_add(r->arena, &text, "%.0f", example_of(r, size_of_extent(sizes, extent)));
        else
            text_add(r->arena, &text, "?");
    }
    text_add(r->arena, &text, "]");
    return text.chars;
}

static const char *as_array(Report *r, const Node *node) {
    const char *shape = node->axes ? as_shape(r, ir_shape(r->p->c->function.graph, node)) : "";
    return arena_printf(r->arena, "%s%s", arr_type_name(node->is.type), shape);
}

static int by_place(const void *left, const void *right) {
    const Loc *a = left, *b = right;
    int order = a->source == b->source ? 0 : strcmp(a->source->name, b->source->name);
    return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

static void quote_lines(Report *r, Task *task) {
    if (task->places.count) qsort(task->places.items, (size_t)task->places.count, sizeof(Loc), by_place);
    const char *quoted = NULL;
    EACH (place, task->places) {
        const char *text = place->source->text, *line = text + place->offset, *end = line;
        while (line > text && line[-1] != '\n' && line[-1] != '\r') line--;
        if (line == quoted) continue;
        quoted = line;
        while (end < text + place->source->size && *end != '\n' && *end != '\r') end++;
        while (line < end && (*line == ' ' || *line == '\t')) line++;
        int length = end - line < MAX_QUOTED ? (int)(end - line) : MAX_QUOTED;
        while (line + length < end && (line[length] & 0xc0) == 0x80) length--; /* whole characters */
        SAY(r, "%s:%d: %.*s", place->source->name, loc_position(*place).line, length, line);
    }
}

static void describe_memory(Report *r, const Task *task) {
    const Schedule *s = r->p->s;
    EACH (node, task->stores) {
        const Buffer *buffer = buffer_of(s, *node);
        bool is_result = buffer->last && buffer->last->kind == TASK_END;
        const char *result = buffer->region->parent ? "the next turn needs it" : "it is a result";
        SAY(r, "stores %s: %s", as_array(r, *node), is_result ? result : fate_of(s, *node)->why);
    }
    EACH (take, task->takes) {
        const char *array = as_array(r, take->source);
        if (fate_of(s, take->source)->blank)
            SAY(r, "fills a new %s", array);
        else if (can_take(s, task, take->source))
            SAY(r, "updates %s in place", array);
        else if (take->source->is.kind == NODE_PARAM && !task->launches)
            SAY(r, "starts from the argument %s where it lies", array);
        else
            SAY(r, "copies %s (%s): the old value is still needed", array,
                as_bytes(r, bytes_of(r, take->source)));
    }
    if (task->kind != TASK_ELEMENTS || task->region->thread) return;
    Traffic traffic = traffic_of(r->p, task);
    SAY(r, "reads up to %s, writes up to %s", as_bytes(r, example_of(r, traffic.read)),
        as_bytes(r, example_of(r, traffic.written)));
}

static void describe_task(Report *r, Task *task) {
    const Region *region = task->region;
    const Region *body = body_of(r->p->s, task);
    const char *title = task->launches                                               ? task->launches
                        : body                                                       ? "loop"
                        : region->thread || (region->task && region->task->launches) ? "pass"
                                                                                     : "clearing";
    if (task->kind == TASK_HOST_LOOP && !task->launches)
        SAY(r, "%s",
            ir_is_chunked(task->node) ? "pass over the chunks of a sequence"
            : task->is_replayed       ? "loop on the host, replayed as graphs"
                                      : "loop on the host");
    else
        SAY(r, "%s over %s", title, as_shape(r, task->shape));
    r->indent += 2;
    quote_lines(r, task);
    describe_memory(r, task);
    r->indent -= 2;
}

static void describe_region(Report *r, const Region *region) {
    EACH (task, region->tasks) {
        describe_task(r, *task);
        const Region *body = body_of(r->p->s, *task);
        r->indent += 2;
        if (body) describe_region(r, body);
        r->indent -= 2;
    }
}

const char *explain_task(Planner *p, Task *task) {
    Report r = {p, p->c->arena};
    describe_task(&r, task);
    return r.text.chars;
}

const char *explain_array(Planner *p, const Node *node) { return as_array(&(Report){p, p->c->arena}, node); }

const char *explain(Planner *p) {
    Report r = {p, p->c->arena};
    int kernels = p->plan->kernels.count;
    SAY(&r, "%s: %d kernel%s%s", p->c->function.name, kernels, kernels == 1 ? "" : "s",
        p->c->options.arguments || !p->c->function.param_count ? "" : ", for typical sizes");
    EACH (note, p->c->notes) SAY(&r, "%s", *note);
    describe_region(&r, p->s->regions.root);
    return arena_printf(&p->plan->arena, "%s", r.text.chars);
}
