/* Source text, through the parser and the builder; and now and then the whole compiler. */
#include "fuzz.h"

#include <arr/arr.h>

enum { COMPILE_ONE_IN = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static arr_context *context;
    if (!context) context = arr_context_new("cpu");
    char *text = as_text(data, size);
    arr_module *module = strstr(text, "import") ? NULL : arr_module_parse(context, text, NULL);
    for (int i = 0; i < arr_module_function_count(module); i++) {
        arr_program *program = arr_compile_function(module, arr_module_function(module, i)->name);
        if (arr_program_check(program, NULL, 0) >= 0 && size % COMPILE_ONE_IN == 0)
            arr_inspect(program, size / COMPILE_ONE_IN % 2 ? "cpu" : "sm_90", NULL, 0);
        expect_no_internal_error(arr_error_message(context));
        arr_program_free(program);
    }
    arr_module_free(module);
    free(text);
    return 0;
}
