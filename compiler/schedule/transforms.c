/* Which Fourier transforms are done on chip, by the kernel that computes their rows. */
#include "compiler/schedule/internal.h"

enum { SHORTEST_TRANSFORM = 64, LONGEST_TRANSFORM = 4096 }; /* complex numbers in a row on chip */
enum { TRANSFORMED_WORK = 128 };

/* Whether storing it would be a pass of its own, which a transform can make along its rows instead. */
static bool is_light_pass(const Schedule *s, const Node *store) {
    if (store->is.kind != NODE_STORE || fate_of(s, store)->users > 1) return false;
    const Node *value = store->in[0];
    Cost cost = s->costs[value->id];
    bool is_computed = value->is.kind == NODE_OP || (value->is.kind == NODE_INDEX && !lies_in_source(value));
    return is_computed && !cost.loops && cost.work <= TRANSFORMED_WORK &&
           (!cost.along || cost.along >> top_bit(store->axes));
}

/* A library would need the rows stored first. Gives 0 if it is better all the same. */
int length_to_transform(Schedule *s, Foreign call) {
    Compilation *c = s->c;
    bool is_forward = call.routine == ROUTINE_FFT || call.routine == ROUTINE_RFFT;
    if (!for_gpu(c) || c->options.unfused || !(is_forward || call.routine == ROUTINE_IFFT)) return 0;
    const Node *input = call.inputs.items[0];
    if (call.numbers.count != 1 || call.outputs.items[0]->is.type != ARR_C64 || !is_light_pass(s, input) ||
        !size_reaches(&c->sizes, size_of(&c->sizes, input),
                      (double)c->tuning.fourier_fill * device_threads(c)))
        return 0;
    Graph *g = c->function.graph;
    int parts = call.routine == ROUTINE_RFFT ? 2 : 1;
    for (int length = SHORTEST_TRANSFORM * parts; length <= LONGEST_TRANSFORM * parts; length *= 2)
        if (size_holds(&c->sizes, ir_binary(g, OP_EQ, call.numbers.items[0], ir_int(g, length))))
            return length;
    return 0;
}
