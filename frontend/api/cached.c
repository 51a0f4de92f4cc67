/* Executables from the cache where it has them, and else from the compiler. */
#include "frontend/api/cached.h"

#include "runtime/cache.h"

#include <stdlib.h>

typedef struct Search {
    arr_context *context;
    const Function *function;
    const CompileOptions *options;
    Arena arena;
    Cache cache;
    Blob key;
    Blobs plans;
    Executable *executable;
} Search;

/* Whoever asks for the compiler's dumps needs it to run. */
static bool wants_dumps(const Search *s) {
    const char *folder = getenv("ARR_DUMP");
    return folder && *folder && s->options->target.capability;
}

static void look_up(void *env) {
    Search *s = env;
    s->cache = cache_configure(&s->arena);
    if (!s->cache.folder) return;
    Packer key = {&s->arena};
    context_identify(s->context, &key);
    pack_compilation(&key, s->function, *s->options);
    s->key = key.bytes;
    if (!wants_dumps(s)) s->plans = cache_find(&s->cache, s->key);
}

static void keep(void *env) {
    Search *s = env;
    const Plan *plan = executable_plan(s->executable);
    if (s->cache.folder && plan->kernels.count) cache_add(&s->cache, s->key, plan_pack(&s->arena, plan));
}

static Executable *find_or_compile(Search *s, Error *error) {
    if (!error_catch(error, look_up, s)) return NULL;
    EACH (plan, s->plans) {
        Executable *e = executable_unpack(s->context, *plan);
        if (e && executable_fits(e, s->options->arguments) && executable_load(e)) return e;
        executable_free(e);
        error_clear(error);
    }
    Plan *plan = compile(s->function, s->options, error);
    s->executable = plan ? executable_new(s->context, plan) : NULL;
    if (s->executable && !error_catch(error, keep, s)) error_clear(error);
    return s->executable;
}

Executable *cached_executable(arr_context *context, const Function *function, const CompileOptions *options) {
    Error *error = context_error(context);
    Search s = {context, function, options, .arena.error = error};
    Executable *executable = find_or_compile(&s, error);
    arena_free(&s.arena);
    return executable;
}
