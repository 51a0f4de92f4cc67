/* Line tables, by which a GPU's profilers and debuggers show the program's own text. */
#include "compiler/codegen/backend.h"

#include <string.h>

/* LLVM's C API has no name for this one. The others mark the PTX for debugging, and then it is not optimised.
 */
#define DIRECTIVES_ONLY ((LLVMDWARFEmissionKind)3)

/* PTX has no escapes, so a name keeps only what is plain inside quotes. */
static LLVMMetadataRef file_of(Gen *g, const Source *source) {
    char *name = arena_printf(g->arena, "%s", source->name);
    for (char *c = name; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\') *c = '_';
    return LLVMDIBuilderCreateFile(g->backend->lines, name, strlen(name), "", 0);
}

static void open_lines(Gen *g, const Source *source) {
    static const char flag[] = "Debug Info Version";
    LLVMDIBuilderRef lines = g->backend->lines = LLVMCreateDIBuilder(g->module);
    LLVMDIBuilderCreateCompileUnit(lines, LLVMDWARFSourceLanguageC, file_of(g, source), "", 0, true, "", 0, 0,
                                   "", 0, DIRECTIVES_ONLY, 0, false, false, "", 0, "", 0);
    LLVMAddModuleFlag(g->module, LLVMModuleFlagBehaviorWarning, flag, strlen(flag),
                      LLVMValueAsMetadata(gen_number(g, ARR_I32, LLVMDebugMetadataVersion()).ref));
}

void gen_begin_lines(Gen *g, Loc first) {
    Backend *backend = g->backend;
    if (!gen_on_gpu(g) || !first.source) return;
    if (!backend->lines) open_lines(g, first.source);
    LLVMMetadataRef file = file_of(g, first.source);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(backend->lines, file, NULL, 0, LLVMDIFlagZero);
    unsigned line = (unsigned)loc_position(first).line;
    backend->kernel = LLVMDIBuilderCreateFunction(backend->lines, file, "kernel", strlen("kernel"), "", 0,
                                                  file, line, type, false, true, line, LLVMDIFlagZero, true);
    backend->locations = (Map){0};
    gen_enter_line(g, first);
}

static LLVMMetadataRef location_of(Gen *g, Loc loc) {
    Backend *backend = g->backend;
    void **slot = map_slot(g->arena, &backend->locations, &loc, sizeof loc);
    if (*slot) return *slot;
    LLVMMetadataRef scope =
        LLVMDIBuilderCreateLexicalBlockFile(backend->lines, backend->kernel, file_of(g, loc.source), 0);
    return *slot =
               LLVMDIBuilderCreateDebugLocation(g->context, (unsigned)loc_position(loc).line, 0, scope, NULL);
}

LLVMMetadataRef gen_enter_line(Gen *g, Loc loc) {
    LLVMMetadataRef outer = LLVMGetCurrentDebugLocation2(g->builder);
    if (g->backend->kernel && loc.source) LLVMSetCurrentDebugLocation2(g->builder, location_of(g, loc));
    return outer;
}

void gen_leave_line(Gen *g, LLVMMetadataRef outer) { LLVMSetCurrentDebugLocation2(g->builder, outer); }

void gen_end_lines(Gen *g, LLVMValueRef kernel) {
    Backend *backend = g->backend;
    if (!backend->kernel) return;
    LLVMSetSubprogram(kernel, backend->kernel);
    LLVMDIBuilderFinalizeSubprogram(backend->lines, backend->kernel);
    backend->kernel = NULL;
    gen_leave_line(g, NULL);
}
