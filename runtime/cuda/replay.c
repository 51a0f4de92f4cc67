/* The host still runs every step of every turn, so nothing is assumed of a loop: a graph serves any batch
 * with the same kernels in the same order, once it has been told of the operands that differ. */
#include "runtime/cuda/replay.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_COMMANDS = 256,
    MOST_WORDS = 4096, /* of operands; more than any one kernel has */
    FEWEST_COMMANDS = 8,
    MOST_GRAPHS = 8,
    PERIOD = 6, /* turns, after which buffers that change places in twos or threes are back */
};

/* A launch, or the zeroing of the address that is its one operand. */
typedef struct Command {
    CUfunction function;
    const Kernel *kernel;
    int64_t size; /* blocks, or bytes */
    int first, count;
} Command;

typedef struct Batch {
    int count, word_count;
    Command commands[MOST_COMMANDS];
    uint64_t words[MOST_WORDS];
} Batch;

typedef struct Graph {
    Batch batch; /* as it last ran */
    CUgraph handle;
    CUgraphExec executable; /* NULL until the batch comes again */
    CUgraphNode nodes[MOST_COMMANDS];
} Graph;

struct Replay {
    Batch held;
    int turns, made;
    bool failed; /* since the loop began; a flush may come where none can be reported */
    Graph *graphs[MOST_GRAPHS];
    void *operands[MOST_WORDS];
};

/* ---- Commands, as the driver takes them */

static void **operands_of(Replay *r, const Command *command) {
    for (int k = 0; k < command->count; k++) r->operands[k] = &r->held.words[command->first + k];
    return r->operands;
}

static CUDA_KERNEL_NODE_PARAMS as_kernel(Replay *r, const Command *command) {
    return (CUDA_KERNEL_NODE_PARAMS){command->function,
                                     (unsigned)command->size,
                                     1,
                                     1,
                                     (unsigned)command->kernel->threads,
                                     1,
                                     1,
                                     .kernelParams = operands_of(r, command)};
}

static CUDA_MEMSET_NODE_PARAMS as_memset(const Replay *r, const Command *command) {
    return (CUDA_MEMSET_NODE_PARAMS){r->held.words[command->first], .elementSize = 1,
                                     .width = (size_t)command->size, .height = 1};
}

static bool send(Gpu *gpu, Replay *r, const Command *command) {
    if (!command->function)
        return CALL(gpu, cuMemsetD8Async, r->held.words[command->first], 0, (size_t)command->size,
                    gpu->stream);
    arr_launch launch = {{command->size, 1, 1}, {command->kernel->threads, 1, 1}};
    return gpu_launch(gpu, command->function, command->kernel->name, &launch, operands_of(r, command));
}

static bool add_node(Gpu *gpu, Replay *r, Graph *graph, int place) {
    const Command *command = &r->held.commands[place];
    CUgraphNode *node = &graph->nodes[place], *before = place ? node - 1 : NULL;
    if (command->function) {
        CUDA_KERNEL_NODE_PARAMS kernel = as_kernel(r, command);
        return CALL(gpu, cuGraphAddKernelNode, node, graph->handle, before, place > 0, &kernel);
    }
    CUDA_MEMSET_NODE_PARAMS zero = as_memset(r, command);
    return CALL(gpu, cuGraphAddMemsetNode, node, graph->handle, before, place > 0, &zero, gpu->context);
}

static bool update_node(Gpu *gpu, Replay *r, const Graph *graph, int place) {
    const Command *command = &r->held.commands[place];
    if (command->size == graph->batch.commands[place].size &&
        !memcmp(&r->held.words[command->first], &graph->batch.words[command->first],
                (size_t)command->count * sizeof(uint64_t)))
        return true;
    if (command->function) {
        CUDA_KERNEL_NODE_PARAMS kernel = as_kernel(r, command);
        return CALL(gpu, cuGraphExecKernelNodeSetParams, graph->executable, graph->nodes[place], &kernel);
    }
    CUDA_MEMSET_NODE_PARAMS zero = as_memset(r, command);
    return CALL(gpu, cuGraphExecMemsetNodeSetParams, graph->executable, graph->nodes[place], &zero,
                gpu->context);
}

/* ---- Graphs */

static void forget(Gpu *gpu, Graph **graph) {
    if (*graph && (*graph)->executable) TRY(gpu, cuGraphExecDestroy, (*graph)->executable);
    if (*graph && (*graph)->handle) TRY(gpu, cuGraphDestroy, (*graph)->handle);
    free(*graph);
    *graph = NULL;
}

/* The driver may refuse to change the size of a zeroing. */
static bool is_like(const Batch *a, const Batch *b) {
    bool like = a->count == b->count;
    for (const Command *x = a->commands, *y = b->commands; like && x < a->commands + a->count; x++, y++)
        like = x->function == y->function && (x->function || x->size == y->size);
    return like;
}

static void copy_batch(Batch *to, const Batch *from) {
    to->count = from->count;
    memcpy(to->commands, from->commands, (size_t)from->count * sizeof *from->commands);
    memcpy(to->words, from->words, (size_t)from->word_count * sizeof *from->words);
}

static bool build(Gpu *gpu, Replay *r, Graph *graph) {
    bool ok = CALL(gpu, cuGraphCreate, &graph->handle, 0);
    for (int i = 0; ok && i < r->held.count; i++) ok = add_node(gpu, r, graph, i);
    return ok && CALL(gpu, cuGraphInstantiate, &graph->executable, graph->handle, 0);
}

static bool update(Gpu *gpu, Replay *r, const Graph *graph) {
    bool ok = true;
    for (int i = 0; ok && i < r->held.count; i++) ok = update_node(gpu, r, graph, i);
    return ok;
}

static bool send_as_graph(Gpu *gpu, Replay *r, Graph **graph) {
    bool ok = ((*graph)->executable ? update(gpu, r, *graph) : build(gpu, r, *graph)) &&
              CALL(gpu, cuGraphLaunch, (*graph)->executable, gpu->stream);
    if (ok)
        copy_batch(&(*graph)->batch, &r->held);
    else
        forget(gpu, graph);
    return ok;
}

/* The oldest makes way. With no memory, the batch is just not known when it comes again. */
static void note_batch(Gpu *gpu, Replay *r) {
    Graph **graph = &r->graphs[r->made];
    r->made = (r->made + 1) % MOST_GRAPHS;
    forget(gpu, graph);
    *graph = calloc(1, sizeof **graph);
    if (*graph) copy_batch(&(*graph)->batch, &r->held);
}

static bool send_batch(Gpu *gpu, Replay *r) {
    for (Graph **graph = r->graphs; graph < r->graphs + MOST_GRAPHS; graph++)
        if (*graph && is_like(&(*graph)->batch, &r->held)) return send_as_graph(gpu, r, graph);
    if (r->held.count >= FEWEST_COMMANDS) note_batch(gpu, r);
    bool ok = true;
    for (int i = 0; ok && i < r->held.count; i++) ok = send(gpu, r, &r->held.commands[i]);
    return ok;
}

/* ---- Holding back */

bool replay_flush(Gpu *gpu) {
    Replay *r = gpu->holding;
    if (!r) return true;
    r->failed = r->failed || !send_batch(gpu, r);
    r->held.count = r->held.word_count = r->turns = 0;
    return !r->failed;
}

/* Every operand's place has a word's room. */
static bool hold(Gpu *gpu, Command command, void *const *operands) {
    Batch *held = &gpu->holding->held;
    if ((held->count == MOST_COMMANDS || held->word_count + command.count > MOST_WORDS) && !replay_flush(gpu))
        return false;
    command.first = held->word_count;
    held->commands[held->count++] = command;
    for (int k = 0; k < command.count; k++)
        memcpy(&held->words[held->word_count++], operands[k], sizeof(uint64_t));
    return true;
}

bool replay_launch(Gpu *gpu, CUfunction function, const Kernel *kernel, int64_t blocks, void **operands) {
    return hold(gpu, (Command){function, kernel, blocks, .count = kernel->operands.count}, operands);
}

bool replay_zero(Gpu *gpu, void *address, size_t bytes) {
    return hold(gpu, (Command){.size = (int64_t)bytes, .count = 1}, (void *[]){(void *)&address});
}

bool replay_turn(Gpu *gpu, Replay **replay, int batch) {
    if (!*replay && !(*replay = calloc(1, sizeof **replay)))
        return error_set(gpu->device.error, NOWHERE, "out of memory");
    Replay *r = *replay;
    bool is_due = !batch || (r->turns % PERIOD == 0 && r->held.count >= batch);
    bool ok = is_due ? replay_flush(gpu) : !r->failed;
    r->failed &= batch > 0;
    r->turns += batch > 0;
    gpu->holding = batch ? r : NULL;
    return ok;
}

void replay_free(Gpu *gpu, Replay *replay) {
    for (int i = 0; replay && i < MOST_GRAPHS; i++) forget(gpu, &replay->graphs[i]);
    free(replay);
}
