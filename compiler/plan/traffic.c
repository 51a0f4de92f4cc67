/* The bytes that tasks move, counting each array once. */
#include "compiler/plan/planner.h"

static void add(Sizes *sizes, Traffic *traffic, Size *total, Nodes iotas, Type type) {
    Size count = size_of_iotas(sizes, iotas.items, iotas.count);
    *total = size_plus(sizes, *total,
                       size_times(sizes, count, size_of_number(sizes, (double)arr_type_size(type))));
    EACH (iota, iotas) traffic->guessed |= !size_is_known(sizes, ir_extent(*iota));
}

Traffic traffic_of(Planner *p, const Task *task) {
    Sizes *sizes = &p->c->sizes;
    Graph *graph = p->c->function.graph;
    Traffic traffic = {size_of_number(sizes, 0), size_of_number(sizes, 0)};
    Map seen = {0};
    EACH (node, task->reads) {
        void **slot = map_slot(p->c->arena, &seen, &(*node)->id, sizeof(int));
        if (!*slot) add(sizes, &traffic, &traffic.read, ir_shape(graph, *node), (*node)->is.type);
        *slot = *node;
    }
    EACH (node, task->stores)
        add(sizes, &traffic, &traffic.written, ir_shape(graph, *node), (*node)->is.type);
    EACH (node, task->scatters)
        for (int i = 0; i < (*node)->is.width; i++)
            add(sizes, &traffic, &traffic.written, task->shape, (*node)->in[i]->is.type);
    return traffic;
}

static void measure_region(Planner *p, const Region *region) {
    EACH (each, region->tasks) {
        const Task *task = *each;
        if (task->kind == TASK_HOST_LOOP) measure_region(p, body_of(p->s, task));
        if (task->kind != TASK_ELEMENTS || task->kernel_count != 1) continue;
        Traffic traffic = traffic_of(p, task);
        if (traffic.guessed) continue;
        int bytes = register_of(p, size_plus(&p->c->sizes, traffic.read, traffic.written).node);
        p->plan->kernels.items[task->first_kernel].measured = true;
        p->plan->kernels.items[task->first_kernel].bytes = bytes;
    }
}

/* Steps for sizes go to the plan's entry, which every run pays for; these are set apart. */
void measure_kernels(Planner *p) {
    Steps entry = p->plan->entry;
    p->plan->entry = (Steps){0};
    measure_region(p, p->s->regions.root);
    p->plan->measure = p->plan->entry;
    p->plan->entry = entry;
}
