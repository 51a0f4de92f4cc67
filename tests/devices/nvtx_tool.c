/* Stands in for a profiler: NVTX loads it, and it notes the ranges. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

#pragma GCC visibility push(default)
char ranges[256];
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
#pragma GCC visibility pop

static int note(const char *format, const char *name) {
    static size_t size;
    if (size < sizeof ranges) size += (size_t)snprintf(ranges + size, sizeof ranges - size, format, name);
    return 0;
}

static int push(const char *name) { return note("(%s", name); }
static int pop(void) { return note("%s", ")"); }

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size)) return 0;
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
