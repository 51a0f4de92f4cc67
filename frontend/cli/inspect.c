/* The commands that look at a program and do not run it: arr ptx, arr explain and arr check. */
#include "frontend/cli/cli.h"

#include <string.h>

/* With none on the command line, the library takes typical ones. */
static arr_array *const *given_arguments(const Call *call, const Options *options) {
    return options->operands.count > 1 ? call->arguments : NULL;
}

/* An architecture makes a GPU needless, and starting one is slow. */
arr_context *inspecting_context(const Options *options) {
    if (options->outputs.count > 1) fail(EXIT_USAGE, "expected at most one -o");
    if (options->outputs.count && has_extension(options->outputs.items[0], ".arr"))
        fail(EXIT_USAGE, "cannot write %s: that is the name of a program", options->outputs.items[0]);
    bool any_will_do = options->arch && !options->device && !options->plugins.count;
    return any_will_do ? open_context("cpu") : open_chosen_context(options);
}

static const arr_listing *inspect(Call *call, const Options *options, const char *arch) {
    call_compile(call, options);
    call_bind(call, options);
    arr_array *const *arguments = given_arguments(call, options);
    const arr_listing *listing = arr_inspect(call->program, arch, arguments, arguments ? call->count : 0);
    if (!listing) fail_on(call->context);
    return listing;
}

static int show(Call *call, const Options *options, const char *text) {
    if (options->outputs.count && !is_standard(options->outputs.items[0])) {
        Output output;
        open_output(&output, options->outputs.items[0]);
        fputs(text, output.file);
        close_output(&output, options->outputs.items[0]);
    } else {
        fputs(text, stdout);
    }
    call_free(call);
    return 0;
}

int command_ptx(const Options *options) {
    const char *arch = options->arch;
    if (arch && strcmp(arch, "cpu") == 0)
        fail(EXIT_USAGE, "PTX is for a GPU: expected an --arch such as sm_90");
    Call call = {.context = inspecting_context(options)};
    if (!arch && arr_context_device(call.context)->capability == 0) arch = USUAL_ARCH;
    const arr_listing *listing = inspect(&call, options, arch);
    return show(&call, options, *listing->ptx ? listing->ptx : "// The program needs no kernels.\n");
}

int command_explain(const Options *options) {
    const char *emit = options->emit ? options->emit : "";
    Call call = {.context = inspecting_context(options)};
    const arr_listing *listing = inspect(&call, options, options->arch);
    return show(&call, options,
                strcmp(emit, "ir") == 0     ? listing->ir
                : strcmp(emit, "llvm") == 0 ? listing->llvm
                : strcmp(emit, "dot") == 0  ? listing->diagram
                                            : listing->explanation);
}

static bool has_main(const arr_module *module) {
    for (int i = 0; i < arr_module_function_count(module); i++)
        if (strcmp(arr_module_function(module, i)->name, "main") == 0) return true;
    return false;
}

/* A file with no entry is a library. Compiling a function checks it if its parameters all have types. */
static void check_library(Call *call) {
    arr_module *module = call->module;
    for (int i = 0; i < arr_module_function_count(module); i++) {
        arr_program_free(call->program);
        call->program = arr_compile_function(module, arr_module_function(module, i)->name);
        if (!call->program) fail_on(call->context);
    }
}

static void check_entry(Call *call, const Options *options) {
    call_compile(call, options);
    call_bind(call, options);
    arr_array *const *arguments = given_arguments(call, options);
    if (arr_program_check(call->program, arguments, arguments ? call->count : 0) < 0) fail_on(call->context);
}

int command_check(const Options *options) {
    Call call = {.context = options->plugins.count ? open_chosen_context(options) : open_context("cpu")};
    call_read(&call, options);
    if (options->entry || options->operands.count > 1 || has_main(call.module))
        check_entry(&call, options);
    else
        check_library(&call);
    call_free(&call);
    return 0;
}
