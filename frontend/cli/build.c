/* arr build. After the file come examples: the arguments for the entry, and then for each "FUNCTION:". */
#include "frontend/cli/cli.h"

#include <stdlib.h>
#include <string.h>

static bool starts_example(const char *word) {
    size_t size = strcspn(word, ":=([ ");
    return size && strcmp(word + size, ":") == 0;
}

/* `words` start with the file's name, or with what stands in its place. */
static arr_example read_example(Call *call, const Options *options, char *function, Words words) {
    Options own = *options;
    own.entry = function;
    own.operands = words;
    call->repeats = true;
    call_compile(call, &own);
    call_bind(call, &own);
    return (arr_example){function, call->arguments, call->count};
}

int command_build(const Options *options) {
    if (options->outputs.count != 1) fail(EXIT_USAGE, "'arr build' needs one -o libNAME.so");
    Words words = options->operands;
    Call whole = {.context = inspecting_context(options)};
    call_read(&whole, options);

    Call *calls = allocate(words.count, sizeof *calls);
    arr_example *examples = allocate(words.count, sizeof *examples);
    int count = 0;
    for (int first = 0, end; first < words.count; first = end) {
        for (end = first + 1; end < words.count && !starts_example(words.items[end]);) end++;
        if (end == 1) continue;
        const char *name = first ? words.items[first] : options->entry ? options->entry : "main";
        char *function = memcpy(allocate(strlen(name) + 1, 1), name, strcspn(name, ":"));
        calls[count] = (Call){whole.context, whole.module};
        examples[count] =
            read_example(&calls[count], options, function, (Words){end - first, words.items + first});
        count++;
    }
    if (!arr_build(whole.module, options->outputs.items[0], options->arch, examples, count))
        fail_on(whole.context);

    for (int k = 0; k < count; k++) {
        calls[k].context = NULL, calls[k].module = NULL; /* they were borrowed */
        call_free(&calls[k]);
        free((char *)examples[k].function);
    }
    free(calls);
    free(examples);
    call_free(&whole);
    return 0;
}
