/* The driver's calls for graphs, which here must be chains of launches and memsets. */
#include "tests/simulator/driver.h"

#include <stdlib.h>
#include <string.h>

__attribute__((visibility("default"))) long simulator_graph_launches;

enum { MOST_NODES = 256, MOST_WORDS = 4096 };

/* A node's handle is 1 + its place. */
typedef struct Chain {
    int count, word_count;
    struct Link {
        CUDA_KERNEL_NODE_PARAMS kernel;
        CUDA_MEMSET_NODE_PARAMS zero;
        int first;
    } links[MOST_NODES];
    uint64_t words[MOST_WORDS];
} Chain;

typedef struct Link Link;

static Chain *chain_of(Kind kind, const void *handle) {
    return object_is_here(kind, handle) ? (Chain *)((const Object *)handle)->bytes : NULL;
}

static void *new_chain(Kind kind, const Chain *from) {
    Object *object = object_new(kind);
    Chain *chain = calloc(1, sizeof *chain);
    if (!chain) abort();
    if (from) *chain = *from;
    object->bytes = (char *)chain;
    return object;
}

static int operand_count(CUfunction function) { return ((const Kernel *)function)->operands.count; }

static void set_kernel(Chain *chain, Link *link, const CUDA_KERNEL_NODE_PARAMS *kernel) {
    link->kernel = *kernel;
    for (int k = 0; k < operand_count(kernel->func); k++)
        memcpy(&chain->words[link->first + k], kernel->kernelParams[k], sizeof(uint64_t));
}

static Link *add_link(Chain *chain, CUgraphNode *node, const CUgraphNode *before, size_t count) {
    if (!chain || chain->count == MOST_NODES || count != (chain->count > 0)) return NULL;
    if (count && (intptr_t)*before != chain->count) return NULL;
    *node = (CUgraphNode)(intptr_t)++chain->count;
    return &chain->links[chain->count - 1];
}

static Link *find_link(Chain *chain, CUgraphNode node) {
    return chain && node && (intptr_t)node <= chain->count ? &chain->links[(intptr_t)node - 1] : NULL;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
    ENTER(WORKS);
    REQUIRE(!flags, INVALID_VALUE);
    *graph = new_chain(GRAPH, NULL);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS *kernel) {
    ENTER(WORKS);
    Chain *chain = chain_of(GRAPH, graph);
    Link *link = add_link(chain, node, before, count);
    REQUIRE(link && chain->word_count + operand_count(kernel->func) <= MOST_WORDS, INVALID_VALUE);
    link->first = chain->word_count;
    chain->word_count += operand_count(kernel->func);
    set_kernel(chain, link, kernel);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS *zero, CUcontext context) {
    ENTER(WORKS);
    Link *link = add_link(chain_of(GRAPH, graph), node, before, count);
    REQUIRE(link && context == current_context() && zero->elementSize == 1 && zero->height == 1 &&
                zero->width,
            INVALID_VALUE);
    link->zero = *zero;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
    ENTER(WORKS);
    REQUIRE(chain_of(GRAPH, graph) && !flags, INVALID_VALUE);
    *executable = new_chain(INSTANCE, chain_of(GRAPH, graph));
    return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *kernel) {
    ENTER(WORKS);
    Link *link = find_link(chain_of(INSTANCE, executable), node);
    REQUIRE(link && link->kernel.func == kernel->func, INVALID_VALUE);
    set_kernel(chain_of(INSTANCE, executable), link, kernel);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS *zero, CUcontext context) {
    ENTER(WORKS);
    Link *link = find_link(chain_of(INSTANCE, executable), node);
    REQUIRE(link && context == current_context() && link->zero.width == zero->width, INVALID_VALUE);
    link->zero = *zero;
    return CUDA_SUCCESS;
}

static CUresult run_link(Chain *chain, const Link *link, CUstream stream) {
    const CUDA_KERNEL_NODE_PARAMS *k = &link->kernel;
    if (!k->func)
        return cuMemsetD8Async(link->zero.dst, (unsigned char)link->zero.value, link->zero.width, stream);
    void *operands[operand_count(k->func) + 1];
    for (int i = 0; i < operand_count(k->func); i++) operands[i] = &chain->words[link->first + i];
    return cuLaunchKernel(k->func, k->gridDimX, k->gridDimY, k->gridDimZ, k->blockDimX, k->blockDimY,
                          k->blockDimZ, k->sharedMemBytes, stream, operands, k->extra);
}

static CUresult find_instance(CUgraphExec executable, Chain **chain) {
    ENTER(WORKS);
    simulator_graph_launches++;
    return (*chain = chain_of(INSTANCE, executable)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Each node enters the driver as a call of its own. */
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    Chain *chain = NULL;
    CUresult result = find_instance(executable, &chain);
    for (int i = 0; result == CUDA_SUCCESS && i < chain->count; i++)
        result = run_link(chain, &chain->links[i], stream);
    return result;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
    ENTER(NEEDS_CONTEXT);
    return object_destroy(INSTANCE, executable);
}

CUresult cuGraphDestroy(CUgraph graph) {
    ENTER(NEEDS_CONTEXT);
    return object_destroy(GRAPH, graph);
}
