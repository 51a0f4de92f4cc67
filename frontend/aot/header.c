/* The C of a built library: its header, and the typed functions, which all call runtime/built.c.
 *
 * A user's names reach it only after the library's prefix or inside comments, so no keyword or macro matters.
 */
#include "frontend/aot/aot.h"

#include <ctype.h>
#include <string.h>

/* In these, and in the elements' types, @ stands for the library's name. */
static const char OPENING[] = HEADER_MARK
    ". Link with lib@, which needs nothing else of arr. */\n"
    "#ifndef ARR_BUILT_@_H\n"
    "#define ARR_BUILT_@_H\n"
    "\n"
    "#include <stdbool.h>\n"
    "#include <stdint.h>\n"
    "\n"
    "#ifdef __cplusplus\n"
    "extern \"C\" {\n"
    "#endif\n"
    "\n"
    "/* A device and its memory. One thread uses one at a time. */\n"
    "typedef struct @_context @_context;\n"
    "\n"
    "/* The device is \"cpu\", \"cuda\" or \"cuda:N\". NULL is $ARR_DEVICE, or else the best GPU, or else "
    "the CPU.\n"
    " * Gives NULL on failure, and @_error(NULL) then says why. */\n"
    "@_context *@_open(const char *device);\n"
    "void @_close(@_context *context);\n"
    "\n"
    "/* Why the last call gave false. The text is valid until the next. */\n"
    "const char *@_error(const @_context *context);\n"
    "\n"
    "/* Frees the data of a result that the library allocated. Closing frees all that is left. */\n"
    "void @_free(@_context *context, void *data);\n"
    "\n"
    "/* Arrays are row-major, and in the GPU's memory if they are `on_device` and the context has one. "
    "Arguments\n"
    " * are only read; one that is not aligned to 16 bytes is copied first. A result with `data` must have "
    "the\n"
    " * right shape, and is filled. One with none gets both. A call returns once its results are complete. "
    "*/\n";

static const char CLOSING[] = "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";

#define DECLARATION(text) #text ";\n"

static const char WRAPPERS[] = "#include <stddef.h>\n" BUILT_CALLS(
    DECLARATION) "@_context *@_open(const char *device) { return arr_built_open(plans, sizeof plans - 1, "
                 "device); }\n"
                 "void @_close(@_context *context) { arr_built_close(context); }\n"
                 "const char *@_error(const @_context *context) { return arr_built_error(context); }\n"
                 "void @_free(@_context *context, void *data) { arr_built_free(context, data); }\n";

/* A half is its bits. */
static const char *const elements[TYPE_COUNT] = {
    [ARR_BOOL] = "bool",    [ARR_I8] = "int8_t",    [ARR_I16] = "int16_t",   [ARR_I32] = "int32_t",
    [ARR_I64] = "int64_t",  [ARR_U8] = "uint8_t",   [ARR_U16] = "uint16_t",  [ARR_U32] = "uint32_t",
    [ARR_U64] = "uint64_t", [ARR_F16] = "uint16_t", [ARR_BF16] = "uint16_t", [ARR_F32] = "float",
    [ARR_F64] = "double",   [ARR_C64] = "@_c64",    [ARR_C128] = "@_c128"};

typedef struct Writer {
    const Product *p;
    Text text;
} Writer;

#define ADD(w, ...) text_add((w)->p->arena, &(w)->text, __VA_ARGS__)

static void add_named(Writer *w, const char *text) {
    for (const char *at; (at = strchr(text, '@')); text = at + 1)
        ADD(w, "%.*s%s", (int)(at - text), text, w->p->name);
    ADD(w, "%s", text);
}

/* An extent may hold comments and line breaks. Nothing is left that could end a comment or start one. */
static void add_extent(Writer *w, const char *text) {
    for (const char *c = text; *c; c++) {
        bool is_plain = (isascii(*c) && isalnum(*c)) || strchr("_+-*%(),.", *c) ||
                        (*c == '/' && c[1] != '*' && (c == text || c[-1] != '*'));
        ADD(w, "%c", is_plain ? *c : ' ');
    }
}

/* ---- Types */

static void add_type(Writer *w, ValueType value) {
    if (value.rank)
        ADD(w, "%s_%s_%dd", w->p->name, arr_type_name(value.type), value.rank);
    else
        add_named(w, elements[value.type]);
}

static void define_type(Writer *w, ValueType value) {
    if (!value.rank && !type_in(value.type, COMPLEXES)) return;
    ADD(w, "typedef struct { ");
    if (value.rank) {
        add_named(w, elements[value.type]);
        ADD(w, " *data; bool on_device; int64_t shape[%d]; } ", value.rank);
    } else {
        ADD(w, "%s re, im; } ", value.type == ARR_C64 ? "float" : "double");
    }
    add_type(w, value);
    ADD(w, ";\n");
}

static void define_types(Writer *w) {
    bool used[ARR_MAX_RANK + 1][TYPE_COUNT] = {0};
    EACH (function, w->p->functions)
        EACH (value, function->values) used[0][value->type] = used[value->rank][value->type] = true;
    for (int rank = 0; rank <= ARR_MAX_RANK; rank++)
        for (int type = 0; type < TYPE_COUNT; type++)
            if (used[rank][type]) define_type(w, (ValueType){(Type)type, rank});
}

/* ---- Functions */

static void describe_parameter(Writer *w, const arr_parameter *parameter) {
    ADD(w, " /* %s: %s", parameter->name, arr_type_name(parameter->type));
    for (int axis = 0; axis < parameter->rank; axis++) {
        ADD(w, axis ? ", " : "[");
        add_extent(w, parameter->extents[axis]);
    }
    ADD(w, parameter->rank ? "] */" : " */");
}

static void add_signature(Writer *w, int index, bool defines) {
    const Export *export = &w->p->exports.items[index];
    const BuiltFunction *function = &w->p->functions.items[index];
    ADD(w, "\nbool %s(%s_context *context", export->symbol, w->p->name);
    for (int k = 0; k < function->values.count; k++) {
        int result = k - function->parameter_count;
        ADD(w, ",\n    ");
        add_type(w, function->values.items[k]);
        if (result >= 0) ADD(w, " *");
        if (defines)
            ADD(w, " v%d", k);
        else if (result >= 0)
            ADD(w, "result%d", result + 1);
        else
            describe_parameter(w, &export->parameters.items[k]);
    }
    ADD(w, ")");
}

const char *write_header(const Product *p) {
    Writer w = {p};
    add_named(&w, OPENING);
    define_types(&w);
    for (int i = 0; i < p->exports.count; i++) {
        add_signature(&w, i, false);
        ADD(&w, ";\n");
    }
    ADD(&w, "%s", CLOSING);
    return w.text.chars;
}

static void add_plans(Writer *w) {
    Packer packer = {w->p->arena};
    pack_built(&packer, &(BuiltFunctions){w->p->functions.items, w->p->functions.count});
    char *escaped = NEW(w->p->arena, char, 4 * packer.bytes.size + 1), *end = escaped;
    for (size_t i = 0; i < packer.bytes.size; i++) {
        unsigned char byte = (unsigned char)packer.bytes.bytes[i];
        end = mempcpy(end, (char[]){'\\', '0' + (byte >> 6), '0' + (byte >> 3 & 7), '0' + (byte & 7)}, 4);
    }
    ADD(w, "static const char plans[] = \"%s\";\n", escaped);
}

const char *write_wrappers(const Product *p) {
    Writer w = {p};
    add_plans(&w);
    add_named(&w, WRAPPERS);
    for (int i = 0; i < p->exports.count; i++) {
        const BuiltFunction *function = &p->functions.items[i];
        add_signature(&w, i, true);
        ADD(&w, " { return arr_built_call(context, %d, (void *[]){", i);
        for (int k = 0; k < function->values.count; k++)
            ADD(&w, k < function->parameter_count ? "&v%d, " : "v%d, ", k);
        ADD(&w, "0}); }\n");
    }
    return w.text.chars;
}
