#include "compiler/tuning.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_VALUE = 1 << 24 };

/* A row for each kind of GPU, by rising capability: its usual card, and where its tuning differs from the
 * table's, as ARR_TUNE would say it. A GPU takes the last row that is not beyond it. Only sm_90's has been
 * measured. */
static const struct Gpu {
    int capability, processors, threads, shared_kilobytes, cache_megabytes;
    const char *differences;
} gpus[] = {
    {75, 40, 1024, 64, 4, ""},      /* T4 */
    {80, 108, 2048, 164, 40, ""},   /* A100 */
    {86, 84, 1536, 100, 6, ""},     /* A40 */
    {89, 128, 1536, 100, 72, ""},   /* RTX 4090 */
    {90, 132, 2048, 228, 50, ""},   /* H100 */
    {100, 148, 2048, 228, 126, ""}, /* B200 */
    {110, 20, 1536, 228, 32, ""},   /* Thor */
    {120, 170, 1536, 100, 96, ""},  /* RTX 5090 */
};

static const struct Gpu *row_for(int capability) {
    const struct Gpu *gpu = &gpus[COUNT_OF(gpus) - 1];
    while (gpu > gpus && gpu->capability > capability) gpu--;
    return gpu;
}

Target typical_gpu(int capability) {
    const struct Gpu *gpu = row_for(capability);
    return (Target){capability, gpu->processors, gpu->threads, .shared_bytes = gpu->shared_kilobytes << 10,
                    .cache_bytes = gpu->cache_megabytes << 20};
}

static int *find_value(Tuning *tuning, const char *name, size_t length) {
#define X(field, gpu, cpu)                                                                                   \
    if (length == strlen(#field) && !strncmp(name, #field, length)) return &tuning->field;
    TUNING(X)
#undef X
    return NULL;
}

/* The rest must be powers of two. */
static bool takes_any(const char *name, size_t length) {
    static const char *const words[] = {"march_", "_blocks", "_percent", "_ranges"};
    bool found = false;
    for (int i = 0; i < COUNT_OF(words); i++)
        found |= memmem(name, length, words[i], strlen(words[i])) != NULL;
    return found;
}

static void override(Tuning *tuning, const char *text, Error *error) {
    while (*text) {
        size_t length = strcspn(text, "=");
        int *field = find_value(tuning, text, length);
        char *end = NULL;
        long value = field && text[length] ? strtol(text + length + 1, &end, 10) : 0;
        bool is_power = !(value & (value - 1));
        if (value < 1 || value > MAX_VALUE || (*end && *end != ',') ||
            (!is_power && !takes_any(text, length)))
            error_throw(error, NOWHERE, "ARR_TUNE wants a known name and a power of two, not '%s'", text);
        *field = (int)value;
        text = end + (*end == ',');
    }
}

Tuning tuning_for(Target target, Error *error) {
#define X(name, gpu, cpu) .name = target.capability ? (gpu) : (cpu),
    Tuning tuning = {TUNING(X)};
#undef X
    if (target.capability) override(&tuning, row_for(target.capability)->differences, error);
    const char *overrides = getenv("ARR_TUNE");
    if (overrides) override(&tuning, overrides, error);
    return tuning;
}
