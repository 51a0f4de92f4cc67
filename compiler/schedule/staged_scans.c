/* A scan along rows that one task reads only within its own row, as in a moving sum, stays in shared memory.
 */
#include "compiler/schedule/internal.h"

enum { SHORTEST_ROW = 512, ROWS_PER_PROCESSOR = 2 };

/* Each thread's run may have one element to spare. */
static int bytes_staged(const Schedule *s, const Node *scan, int room) {
    int bytes = 0;
    for (int i = 0; i < scan->is.width; i++)
        bytes += (room + s->c->tuning.block) * (int)arr_type_size(scan->in[i]->is.type);
    return bytes;
}

/* A power of two that holds a row, or 0 if the task has not so much left. */
static int room_for(Schedule *s, const Task *task, const Node *scan) {
    Sizes *sizes = &s->c->sizes;
    const Node *extent = ir_length(scan);
    Size length = size_of_extent(sizes, extent);
    if (!size_is_known(sizes, extent) || !size_reaches(sizes, length, SHORTEST_ROW)) return 0;
    for (int room = SHORTEST_ROW;
         task->staged_bytes + bytes_staged(s, scan, room) <= s->c->tuning.staged_kilobytes << 10; room *= 2)
        if (!size_reaches(sizes, length, room + 1)) return room;
    return 0;
}

static bool owns_rows_alike(Schedule *s, const Task *task, const Node *scan) {
    if (task->kind != TASK_ELEMENTS || task->region != s->regions.of[scan->id] || task->region->thread)
        return false;
    if (task->node || task->rider || task->panel || task->holds_rows || task->scatters.count ||
        is_marching(task))
        return false;
    EACH (fold, task->folds)
        if (is_segment(ir_as_reduction(*fold).iota)) return false;
    return task->rows == 1 || (task->rows < 0 && task->shape.count == 2);
}

bool stage_scan(Schedule *s, Node *scan) {
    Fate *fate = fate_of(s, scan);
    Task *task = fate->uses.items->task;
    const Node *along = ir_as_reduction(scan).iota;
    if (!can_fuse_stencils(s->c) || fate->needed || fate->task || rank_of(scan->axes) != 2 ||
        along->is.number != top_bit(scan->axes) || !owns_rows_alike(s, task, scan))
        return false;
    const Node *rows = scan->iotas[__builtin_ctz(scan->axes)];
    bool is_read_in_place = true;
    EACH (use, fate->uses) {
        if (use->task != task || !follows_task(rows, *use)) return false;
        is_read_in_place &= follows_task(scan, *use);
    }
    if (is_read_in_place ||
        !size_reaches(&s->c->sizes, size_of(&s->c->sizes, rows),
                      (double)ROWS_PER_PROCESSOR * device_processors(s->c)) ||
        !(fate->room = room_for(s, task, scan)))
        return false;

    task->rows = 1;
    task->staged_bytes += bytes_staged(s, scan, fate->room);
    PUSH(s->c->arena, task->folds, scan);
    for (int i = 0; i < scan->is.width; i++)
        if (fate->members[i])
            fate_of(s, fate->members[i])->buffer = COPY(s->c->arena, Buffer, &(Buffer){fate->members[i]}, 1);
    pass_down(s, scan, use_by_task(s, task, ir_shape(s->c->function.graph, scan)));
    return true;
}
