#include "compiler/tuning.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_VALUE = 1 << 24 };

static int *find_value(Tuning *tuning, const char *name, size_t length) {
#define X(field, gpu, cpu)                                                                                   \
    if (length == strlen(#field) && !strncmp(name, #field, length)) return &tuning->field;
    TUNING(X)
#undef X
    return NULL;
}

static void override(Tuning *tuning, const char *text, Error *error) {
    while (*text) {
        size_t length = strcspn(text, "=");
        int *field = find_value(tuning, text, length);
        char *end = NULL;
        long value = field && text[length] ? strtol(text + length + 1, &end, 10) : 0;
        bool takes_any = !strncmp(text, "march_", strlen("march_"));
        if (value < 1 || value > MAX_VALUE || (value & (value - 1) && !takes_any) || (*end && *end != ','))
            error_throw(error, NOWHERE, "ARR_TUNE wants a known name and a power of two, not '%s'", text);
        *field = (int)value;
        text = end + (*end == ',');
    }
}

Tuning tuning_for(Target target, Error *error) {
#define X(name, gpu, cpu) .name = target.capability ? (gpu) : (cpu),
    Tuning tuning = {TUNING(X)};
#undef X
    const char *overrides = getenv("ARR_TUNE");
    if (overrides) override(&tuning, overrides, error);
    return tuning;
}
