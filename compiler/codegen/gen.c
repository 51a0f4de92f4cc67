/* Shorthand for operations, and structured control flow. */
#include "compiler/codegen/backend.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

Val gen_int(Gen *g, int64_t value) { return gen_number(g, ARR_I64, value); }
Val gen_number(Gen *g, Type type, int64_t value) { return gen_const(g, type, scalar_of_int(type, value)); }
Val gen_unary(Gen *g, Op op, Val a) { return gen_op(g, op, op_result(op, a.type), &a); }
Val gen_binary(Gen *g, Op op, Val a, Val b) { return gen_op(g, op, op_result(op, a.type), (Val[]){a, b}); }
Val gen_convert(Gen *g, Type type, Val a) { return gen_op(g, OP_CONVERT, type, &a); }
Val gen_bitcast(Gen *g, Type type, Val a) { return gen_op(g, OP_BITCAST, type, &a); }

Val gen_with(Gen *g, Op op, Val a, int64_t b) {
    return gen_binary(g, op, a, gen_number(g, op == OP_SHL || op == OP_SHR ? ARR_I64 : a.type, b));
}

Val gen_select(Gen *g, Val condition, Val a, Val b) {
    return gen_op(g, OP_SELECT, a.type, (Val[]){condition, a, b});
}

/* ---- Control flow. Nothing branches into a scope until it ends, so the scopes around it can still grow. */

static LLVMBasicBlockRef new_block(Gen *g) {
    return LLVMAppendBasicBlockInContext(g->context, g->function, "");
}

static void move_to(Gen *g, LLVMBasicBlockRef block) { LLVMPositionBuilderAtEnd(g->builder, block); }

Scope *gen_switch(Gen *g, Scope *scope) {
    if (scope->closed) gen_fail(g, "internal error: code was added to a closed scope");
    Scope *current = g->scope;
    current->tail = LLVMGetInsertBlock(g->builder);
    g->scope = scope;
    move_to(g, scope->tail);
    return current;
}

static Scope *new_scope(Gen *g, Scope *parent) {
    Scope *scope = NEW(g->arena, Scope, 1);
    *scope = (Scope){.parent = parent, .depth = parent ? parent->depth + 1 : 0, .first = new_block(g)};
    scope->tail = scope->first;
    scope->lanes = parent ? parent->lanes : NULL;
    return scope;
}

void gen_begin_if(Gen *g, Val condition) {
    gen_expect(g, "a condition", ARR_BOOL, condition);
    gen_switch(g, new_scope(g, g->scope));
    g->scope->condition = condition;
}

void gen_begin_loop(Gen *g) {
    gen_switch(g, new_scope(g, g->scope));
    g->scope->exit = new_block(g);
}

Val gen_begin_for(Gen *g, Val first, Val end, Val step) {
    gen_expect(g, "a loop's step", first.type, step);
    gen_begin_loop(g);
    Scope *loop = g->scope;
    loop->start = first;
    loop->step = step;
    loop->counter = (Val){LLVMBuildPhi(g->builder, gen_type(g, first.type), ""), first.type};
    gen_while(g, gen_less(g, loop->counter, end));
    return loop->counter;
}

static Scope *innermost_loop(const Gen *g) {
    Scope *loop = g->scope;
    while (loop && !loop->exit) loop = loop->parent;
    return loop;
}

bool gen_in_loop(const Gen *g) { return innermost_loop(g); }

void gen_while(Gen *g, Val condition) {
    Scope *loop = innermost_loop(g);
    if (!loop) gen_fail(g, "internal error: there is no loop to leave");
    gen_stay_in(g, loop, condition);
}

void gen_stay_in(Gen *g, Scope *loop, Val condition) {
    LLVMBasicBlockRef rest = new_block(g);
    LLVMBuildCondBr(g->builder, condition.ref, rest, loop->exit);
    move_to(g, rest);
}

static LLVMBasicBlockRef end_if(Gen *g, Scope *scope) {
    LLVMBasicBlockRef after = new_block(g);
    LLVMBuildBr(g->builder, after);
    move_to(g, scope->parent->tail);
    LLVMBuildCondBr(g->builder, scope->condition.ref, scope->first, after);
    return after;
}

static void advance_counter(Gen *g, Scope *loop) {
    LLVMValueRef next = (type_in(loop->counter.type, SIGNED) ? LLVMBuildNSWAdd : LLVMBuildNUWAdd)(
        g->builder, loop->counter.ref, loop->step.ref, "");
    LLVMAddIncoming(loop->counter.ref, (LLVMValueRef[]){loop->start.ref, next},
                    (LLVMBasicBlockRef[]){loop->parent->tail, LLVMGetInsertBlock(g->builder)}, 2);
}

/* A loop's properties hang on its branch back, in a node that starts with itself. */
static void mark_loop(Gen *g, LLVMValueRef branch, const char *property) {
    LLVMMetadataRef name = LLVMMDStringInContext2(g->context, property, strlen(property));
    LLVMMetadataRef self = LLVMTemporaryMDNode(g->context, NULL, 0);
    LLVMMetadataRef items[] = {self, LLVMMDNodeInContext2(g->context, &name, 1)};
    LLVMMetadataRef node = LLVMMDNodeInContext2(g->context, items, 2);
    LLVMMetadataReplaceAllUsesWith(self, node);
    unsigned kind = LLVMGetMDKindIDInContext(g->context, "llvm.loop", strlen("llvm.loop"));
    LLVMSetMetadata(branch, kind, LLVMMetadataAsValue(g->context, node));
}

static LLVMBasicBlockRef end_loop(Gen *g, Scope *loop) {
    if (loop->counter.ref) advance_counter(g, loop);
    LLVMValueRef again = LLVMBuildBr(g->builder, loop->first);
    /* Traversals do their own unrolling. */
    mark_loop(g, again, loop->stays_rolled ? "llvm.loop.unroll.disable" : "llvm.loop.unroll.runtime.disable");
    move_to(g, loop->parent->tail);
    LLVMBuildBr(g->builder, loop->first);
    return loop->exit;
}

void gen_end(Gen *g) {
    Scope *scope = g->scope;
    move_to(g, scope->exit ? end_loop(g, scope) : end_if(g, scope));
    scope->closed = true;
    g->scope = scope->parent;
}

/* The entry block holds only variables. On a GPU any function may hold a barrier, and so is convergent until
 * LLVM proves otherwise. */
void gen_begin_function(Gen *g, LLVMValueRef function) {
    g->function = function;
    gen_attribute(g, function, "nounwind");
    if (gen_on_gpu(g)) gen_attribute(g, function, "convergent");
    move_to(g, new_block(g));
    g->scope = new_scope(g, NULL);
    LLVMBuildBr(g->builder, g->scope->first);
    move_to(g, g->scope->first);
}

void gen_end_function(Gen *g) {
    LLVMBuildRetVoid(g->builder);
    g->scope->closed = true;
}
