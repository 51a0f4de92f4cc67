/* Foreign calls. Nothing is registered here, and products are still folds, so they are all transforms. */
#include "tests/reference/dft.h"
#include "tests/reference/machine.h"

void run_foreign(Machine *m, const Node *node, Grid **out) {
    Foreign call = ir_as_foreign(node);
    require(&m->heap, call.routine <= ROUTINE_IRFFT, "a call is not a transform");
    Grid *from = interpret(m, node->in[1]);
    Type type = node->in[0]->is.type;
    out[0] = new_grid(m, node->in[0], type);
    if (call.routine == ROUTINE_IRFFT) out[1] = from;

    int64_t lengths[MAX_FOURIER_RANK], batch = (call.routine == ROUTINE_IRFFT ? out[0] : from)->size;
    for (int k = 0; k < call.numbers.count; k++) {
        lengths[k] = grid_get(interpret(m, call.numbers.items[k]), 0).i;
        if (batch) batch /= lengths[k];
    }
    Type part = type_in(type, DOUBLES) ? ARR_F64 : ARR_F32;
    if (batch) dft(call.routine, part, batch, call.numbers.count, lengths, out[0]->data, from->data);
}
