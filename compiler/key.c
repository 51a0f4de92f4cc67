/* The key of a function's plans in the cache: all that the compiler reads, but for the example arguments.
 *
 * It is made from the graph, not from the text. So it covers imports, the choice between a foreign function
 * and its body, and programs that were built from C. */
#include "compiler/codegen/gen.h"
#include "compiler/codegen/gpu/libdevice.h"
#include "compiler/compilation.h"
#include "runtime/cache.h"

static void pack_nodes(Packer *key, Node *const *nodes, int count) {
    PACK(key, count);
    for (int i = 0; i < count; i++) PACK(key, nodes[i]->id);
}

static void pack_node(Packer *key, Node *node) {
    Attributes is = node->is;
    if (is.kind == NODE_TABLE)
        pack_bytes(key, (void *)is.data, (size_t)ir_extent(node->in[0])->is.value.i * arr_type_size(is.type));
    else if (is.kind == NODE_CHECK || is.kind == NODE_FOREIGN)
        pack_text(key, (const char **)&is.data);
    if (is.kind == NODE_TABLE || is.kind == NODE_CHECK || is.kind == NODE_FOREIGN) is.data = NULL;
    PACK(key, is);
    pack_nodes(key, node->in, node->count);
    pack_loc(key, &node->loc);
}

static void pack_function(Packer *key, Function function) {
    Nodes nodes = ir_reachable(key->arena, &function);
    pack_text(key, &function.name);
    PACK(key, function.param_count);
    PACK(key, nodes.count);
    EACH (node, nodes) {
        PACK(key, (*node)->id);
        pack_node(key, *node);
    }
    pack_nodes(key, function.preconditions.items, function.preconditions.count);
    pack_nodes(key, function.effects.items, function.effects.count);
    pack_nodes(key, function.results.items, function.results.count);
}

void pack_compilation(Packer *key, const Function *function, CompileOptions options) {
    PACKS_ALL_OF(CompileOptions, 48);
    Tuning tuning = tuning_for(options.target, key->arena->error);
    pack_build_id(key);
    if (options.target.capability) pack_file_version(key, libdevice_path(key->arena));
    PACK(key, tuning);
    PACK(key, options.target);
    PACK(key, options.unfused);
    PACK(key, options.listings);
    PACK(key, options.any_size);
    PACK(key, options.sinks);
    pack_function(key, *function);
}
