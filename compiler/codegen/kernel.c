/* A kernel's function, parameters and launch. The parameters are only known once the body is, so that is
 * written in a draft, against placeholders, and then moved. */
#include "compiler/codegen/cpu/traversals.h"
#include "compiler/codegen/gpu/cooperative.h"
#include "compiler/codegen/gpu/fourier.h"
#include "compiler/codegen/gpu/gpu.h"
#include "compiler/codegen/gpu/march.h"
#include "compiler/codegen/gpu/pairs.h"
#include "compiler/codegen/gpu/ridden_rows.h"
#include "compiler/codegen/gpu/segments.h"

#include <string.h>

enum { MAX_PARAMETERS = 4000, MAX_NAME = 64, LINE_WORDS = 16 };

static LLVMTypeRef function_type(Gen *g, LLVMTypeRef *types, int count) {
    return LLVMFunctionType(LLVMVoidTypeInContext(g->context), types, (unsigned)count, false);
}

static LLVMTypeRef pointer_type(Gen *g) {
    return LLVMPointerTypeInContext(g->context, gen_on_gpu(g) ? GLOBAL_SPACE : 0);
}

static LLVMValueRef placeholder(Emitter *e, LLVMTypeRef type) {
    LLVMValueRef value = NULL;
    GEN_IN (e->g, e->root) value = LLVMBuildFreeze(e->g->builder, LLVMGetPoison(type), "");
    return value;
}

static Loc first_place(const Task *task) {
    Loc first = NOWHERE;
    EACH (place, task->places)
        if (!first.source || (place->source == first.source && place->offset < first.offset)) first = *place;
    return first;
}

Emitter *begin_kernel(Planner *p, Task *task, int threads) {
    Compilation *c = p->c;
    Gen *g = module_for_kernel(p);
    Emitter *e = NEW(c->arena, Emitter, 1);
    *e = (Emitter){p, p->s, c, c->arena, c->function.graph, g, task, threads};
    e->binder = (Binder){ir_loop_binder(e->graph, 0).id, KERNEL_LEVEL};
    gen_begin_function(g, LLVMAddFunction(g->module, "", function_type(g, NULL, 0)));
    gen_begin_lines(g, first_place(task));
    e->root = g->scope;
    e->team = solo(e);
    e->abreast = e->crowds = 1;
    e->fold_items = c->tuning.fold_items;
    if (gen_on_gpu(g)) return e;
    e->first_block = (Val){placeholder(e, gen_type(g, ARR_I64)), ARR_I64};
    e->end_block = (Val){placeholder(e, gen_type(g, ARR_I64)), ARR_I64};
    return e;
}

/* ---- Parameters */

static LLVMValueRef parameter(Emitter *e, Operand operand, LLVMTypeRef type, Sharing sharing) {
    int **place = (int **)map_slot(e->arena, &e->operands, &operand, sizeof operand);
    if (!*place) {
        if (e->parameters.count == MAX_PARAMETERS)
            error_throw(e->arena->error, NOWHERE, "a kernel needs too many values: the limit is %d",
                        MAX_PARAMETERS);
        *place = COPY(e->arena, int, &e->parameters.count, 1);
        PUSH(e->arena, e->parameters, (Parameter){operand, sharing, placeholder(e, type)});
    }
    Parameter *found = &e->parameters.items[**place];
    if (sharing > found->sharing) found->sharing = sharing;
    return found->placeholder;
}

Val host_value(Emitter *e, Node *node) {
    Gen *g = e->g;
    Type type = node->is.type;
    if (ir_is_const(node)) return gen_const(g, type, node->is.value);
    if (type_in(type, COMPLEXES)) {
        Val real = host_value(e, ir_unary(e->graph, OP_REAL, node));
        return gen_binary(g, OP_COMPLEX, real, host_value(e, ir_unary(e->graph, OP_IMAG, node)));
    }
    Type passed = type == ARR_BOOL ? ARR_U8 : type;
    Operand operand = {OPERAND_REGISTER, register_of(e->planner, node)};
    Val value = {parameter(e, operand, gen_type(g, passed), READ_ONLY), passed};
    return passed == type ? value : gen_convert(g, type, value);
}

Ptr slot_pointer(Emitter *e, int slot, Type type, Sharing sharing) {
    return (Ptr){parameter(e, (Operand){OPERAND_SLOT, slot}, pointer_type(e->g), sharing), type};
}

/* Each part starts a line of the cache, so that waiting on one does not slow another. */
Ptr zeroed_words(Emitter *e, Node *count) {
    if (!e->zeroed_words) e->zeroed_slot = new_slot(e->planner), e->zeroed_words = ir_int(e->graph, 0);
    Ptr first =
        gen_offset(e->g, slot_pointer(e, e->zeroed_slot, ARR_U64, SHARED), index_value(e, e->zeroed_words));
    Node *lines = ir_ceiling(e->graph, count, ir_int(e->graph, LINE_WORDS));
    e->zeroed_words = index_add(e, e->zeroed_words, index_times(e, lines, LINE_WORDS));
    return first;
}

Val launch_ordinal(Emitter *e) {
    return (Val){parameter(e, (Operand){OPERAND_ORDINAL}, gen_type(e->g, ARR_I64), READ_ONLY), ARR_I64};
}

Val is_cancelled(Emitter *e) {
    Val word =
        gen_get(e->g, (Ptr){parameter(e, (Operand){OPERAND_SIGNAL}, pointer_type(e->g), SHARED), ARR_U32});
    LLVMSetVolatile(word.ref, true); /* a GPU then keeps it in no cache */
    return gen_with(e->g, OP_NE, word, 0);
}

Ptr status_field(Emitter *e, size_t offset, Type type) {
    Ptr bytes = {parameter(e, (Operand){OPERAND_STATUS}, pointer_type(e->g), SHARED), ARR_U8};
    return (Ptr){gen_offset(e->g, bytes, gen_int(e->g, (int64_t)offset)).ref, type};
}

/* ---- Finishing */

static void promise(Gen *g, LLVMValueRef function, int place, const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, (unsigned)place + 1, LLVMCreateEnumAttribute(g->context, kind, 0));
}

static LLVMValueRef move_body(Emitter *e, LLVMValueRef *placeholders, int count) {
    Gen *g = e->g;
    LLVMTypeRef *types = NEW(e->arena, LLVMTypeRef, count);
    for (int i = 0; i < count; i++) types[i] = LLVMTypeOf(placeholders[i]);
    LLVMValueRef draft = g->function,
                 function = LLVMAddFunction(g->module, "", function_type(g, types, count));
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(draft));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(function, block);
    }
    LLVMClearInsertionPosition(g->builder);
    LLVMDeleteFunction(draft);
    for (int i = 0; i < count; i++) {
        LLVMReplaceAllUsesWith(placeholders[i], LLVMGetParam(function, (unsigned)i));
        LLVMInstructionEraseFromParent(placeholders[i]);
    }
    gen_attribute(g, function, "nounwind");
    if (gen_on_gpu(g)) gen_attribute(g, function, "convergent");
    return function;
}

static LLVMValueRef finish_body(Emitter *e) {
    int count = e->parameters.count;
    LLVMValueRef *placeholders = NEW(e->arena, LLVMValueRef, count + 2);
    for (int i = 0; i < count; i++) placeholders[i] = e->parameters.items[i].placeholder;
    placeholders[count] = e->first_block.ref;
    placeholders[count + 1] = e->end_block.ref;
    LLVMValueRef function = move_body(e, placeholders, gen_on_gpu(e->g) ? count : count + 2);
    for (int i = 0; i < count; i++) {
        Parameter each = e->parameters.items[i];
        if (each.operand.kind != OPERAND_SLOT || each.sharing == SHARED) continue;
        promise(e->g, function, i, "noalias");
        if (each.sharing == READ_ONLY) promise(e->g, function, i, "readonly");
    }
    return function;
}

/* A HostKernel that unpacks the operands and calls `body`. */
static LLVMValueRef wrap_for_host(Emitter *e, LLVMValueRef body) {
    Gen *g = e->g;
    LLVMTypeRef pointer = pointer_type(g), types[] = {pointer, gen_type(g, ARR_I64), gen_type(g, ARR_I64)};
    LLVMValueRef wrapper = LLVMAddFunction(g->module, "", function_type(g, types, COUNT_OF(types)));
    LLVMSetLinkage(body, LLVMInternalLinkage);
    gen_begin_function(g, wrapper);
    int count = e->parameters.count;
    LLVMValueRef *values = NEW(e->arena, LLVMValueRef, count + 2);
    for (int i = 0; i < count; i++) {
        LLVMValueRef place = gen_int(g, i).ref;
        LLVMValueRef entry = LLVMBuildGEP2(g->builder, pointer, LLVMGetParam(wrapper, 0), &place, 1, "");
        LLVMValueRef operand = LLVMBuildLoad2(g->builder, pointer, entry, "");
        values[i] = LLVMBuildLoad2(g->builder, LLVMTypeOf(LLVMGetParam(body, (unsigned)i)), operand, "");
    }
    values[count] = LLVMGetParam(wrapper, 1);
    values[count + 1] = LLVMGetParam(wrapper, 2);
    LLVMBuildCall2(g->builder, LLVMGlobalGetValueType(body), body, values, (unsigned)count + 2, "");
    gen_end_function(g);
    return wrapper;
}

/* "main_line3_fold_0": the function, the first line that the kernel holds, its kind and its number. */
static const char *kernel_name(Emitter *e, const char *kind) {
    Arena *arena = &e->planner->plan->arena;
    Loc first = first_place(e->task);
    const char *line = first.source ? arena_printf(e->arena, "_line%d", loc_position(first).line) : "";
    char *name = arena_printf(arena, "%.*s%s_%s_%d", MAX_NAME, e->c->function.name, line, kind,
                              e->planner->plan->kernels.count);
    for (char *c = name; *c; c++) {
        bool is_letter = (*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z');
        if (!is_letter && (c == name || *c < '0' || *c > '9')) *c = '_';
    }
    return name;
}

void end_kernel(Emitter *e, const char *kind, const char *how) {
    Planner *p = e->planner;
    report_failure(e);
    gen_end_function(e->g);
    LLVMValueRef function = finish_body(e);
    gen_end_lines(e->g, function);
    if (e->resident) gpu_limit_registers(e->g, function, e->resident);
    if (gen_on_gpu(e->g))
        gpu_mark_kernel(e->g, function, e->threads);
    else
        function = wrap_for_host(e, function);

    if (e->zeroed_words) add_scratch(p, e->zeroed_slot, ARR_U64, e->zeroed_words, true);
    Kernel kernel = {kernel_name(e, kind), e->threads};
    LLVMSetValueName2(function, kernel.name, strlen(kernel.name));
    EACH (each, e->parameters) PUSH(&p->plan->arena, kernel.operands, each->operand);
    add_step(p, (Step){STEP_LAUNCH, .in = {register_of(p, e->blocks)}, .kernel = p->plan->kernels.count});
    PUSH(&p->plan->arena, p->plan->kernels, kernel);
    const char *earlier = e->task->launches;
    e->task->launches = arena_printf(e->arena, "%s%s%s (%s)", earlier ? earlier : "kernel",
                                     earlier ? ", " : " ", kernel.name, how);
}

void launch_task(Planner *p, Task *task) {
    if (task->kind == TASK_SORT)
        launch_sort(p, task);
    else if (task->kind == TASK_FOREIGN)
        (fate_of(p->s, task->node)->transformed_length ? launch_fourier : plan_foreign)(p, task);
    else if (task->kind == TASK_THREAD_LOOP)
        launch_loop(p, task);
    else if (task->kind == TASK_HOST_LOOP)
        launch_cooperative(p, task);
    else if (!for_gpu(p->c))
        (task->node ? launch_cpu_scan : launch_cpu_rows)(p, task);
    else if (is_marching(task))
        launch_march(p, task);
    else if (has_ridden_rows(task))
        launch_ridden_rows(p, task);
    else if (task->folds_segments)
        launch_segments(p, task);
    else if (task->node)
        launch_scan(p, task);
    else if (task->rider)
        launch_ridden_map(p, task);
    else if (!launch_pairs(p, task))
        launch_rows(p, task);
}
