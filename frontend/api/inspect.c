/* Compiles a program for any architecture, to be read rather than run. */
#include "compiler/pipeline.h"
#include "compiler/tuning.h"
#include "frontend/api/program.h"
#include "runtime/base/jobs.h"

#include <stdlib.h>
#include <string.h>

/* 0 for "cpu", 90 for "sm_90", and -1 for what is neither. */
static int capability_named(const char *name) {
    if (!strcmp(name, "cpu")) return 0;
    if (strncmp(name, "sm_", 3) != 0) return -1;
    size_t digits = strspn(name + 3, "0123456789");
    return digits >= 2 && digits <= 3 && !name[3 + digits] && name[3] != '0' ? (int)strtol(name + 3, NULL, 10)
                                                                             : -1;
}

bool find_target(arr_context *context, const char *architecture, Target *target) {
    *target = context_target(context);
    int capability = architecture ? capability_named(architecture) : target->capability;
    if (capability < 0)
        return error_set(context_error(context), NOWHERE,
                         "unknown architecture '%s': give cpu, or one such as sm_90", architecture);
    if (capability == target->capability) return true;
    *target = capability ? typical_gpu(capability) : (Target){0, host_threads(), 1};
    return true;
}

static const char *or_empty(const char *text) { return text ? text : ""; }

const arr_listing *arr_inspect(arr_program *program, const char *architecture, arr_array *const *arguments,
                               int count) {
    HOLD_FOR(program);
    if (!program) return NULL;
    Error *error = context_begin(program->context);
    CompileOptions options = {.unfused = program->unfused, .listings = true};
    if (!find_target(program->context, architecture, &options.target))
        return context_fail(program->context), NULL;
    const Instance *instance = program_instance(program, arguments, count, true);
    if (!instance) return NULL;
    if (program->given == instance->function->param_count) options.arguments = program->arguments;
    Plan *plan = compile(instance->function, &options, error);
    if (!plan) return context_fail(program->context), NULL;
    if (program->inspected) plan_free(program->inspected);
    program->inspected = plan;
    Unit unit = plan->units.count ? plan->units.items[0] : (Unit){0}; /* a listing has no more */
    program->listing =
        (arr_listing){plan->kernels.count, or_empty(plan->explanation), or_empty(plan->ir),
                      or_empty(unit.llvm), or_empty(unit.ptx),          or_empty(plan->diagram)};
    return &program->listing;
}

const char *arr_ptx(arr_program *program, const char *architecture) {
    const arr_listing *listing = arr_inspect(program, architecture, NULL, 0);
    return listing ? listing->ptx : NULL;
}
