/* Typed values and brace-scoped control flow over LLVM, so that a generator reads like the code it writes.
 * Upper case runs on the device, and lower case in the compiler. C leaves the order of arguments open, so
 * give each load, store and shuffle a statement of its own. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/plan.h"

#include <llvm-c/Core.h>

/* In registers a bool is an i1, a half is its i16 bits, and a complex number is a vector of its two parts. */
typedef struct Val {
    LLVMValueRef ref;
    Type type;
} Val;

typedef struct Ptr {
    LLVMValueRef ref;
    Type type; /* of the elements */
    int lanes; /* if it has a place for each of the CPU's lanes; else 0 */
    Val step;  /* from each of those to the next; or with lanes itself, their offsets */
} Ptr;

typedef Ptr Var;

/* A stretch of code between braces. It stays open for more code while scopes inside it are written, and what
 * is added then runs before them: that is how invariant work leaves loops. */
typedef struct Scope {
    struct Scope *parent;
    int depth;
    bool closed;
    bool stays_rolled;             /* a loop of few turns, which not even ptxas is to unroll */
    LLVMBasicBlockRef first, tail; /* `tail` is where its code goes on, while another scope is current */
    LLVMBasicBlockRef exit;        /* of a loop */
    Val condition, counter, start, step;
    struct Lanes *lanes; /* see cpu/vectors.h */
    int operations;      /* of the program's own, so far */
} Scope;

typedef struct Gen {
    Arena *arena;
    Target target;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    Scope *scope;
    struct Backend *backend;
    int lanes; /* of types and constants, while an operation on lanes is built; else 0 */
} Gen;

static inline bool gen_on_gpu(const Gen *g) { return g->target.capability != 0; }

/* ---- Modules (module.c). These throw on the arena's error. */

/* Starts an empty module for the target. gen_close must follow, also after a throw; on a zeroed Gen it is
 * fine. */
void gen_open(Gen *g, Arena *arena, Target target);
void gen_close(Gen *g);

void gen_polish(Gen *g);                 /* verifies and optimises the module */
void gen_join(Gen *g, const Gen *other); /* adds a copy of another; both have been polished */

/* Then gives its `ptx` or `binary`, in the arena. With `listing`, also `llvm`. */
Unit gen_finish(Gen *g, bool listing);

/* ---- Line tables (gpu/lines.c). These do nothing on the CPU, or for what has no place in a text. */

void gen_begin_lines(Gen *g, Loc first); /* of a kernel */
void gen_end_lines(Gen *g, LLVMValueRef kernel);

/* Code belongs to that line until the one that this gives is restored. */
LLVMMetadataRef gen_enter_line(Gen *g, Loc loc);
void gen_leave_line(Gen *g, LLVMMetadataRef outer);

/* ---- Values (scalar.c) */

LLVMTypeRef gen_type(Gen *g, Type type); /* in registers */
Val gen_const(Gen *g, Type type, Scalar value);

/* Adds straight-line code only: what needs a branch or a loop is a call. */
Val gen_op(Gen *g, Op op, Type result, const Val *in);

/* Calls an LLVM intrinsic; `overloads` are the types that complete its name. */
LLVMValueRef gen_intrinsic(Gen *g, const char *name, LLVMTypeRef *overloads, int overload_count,
                           LLVMValueRef *args, int count);

/* Gives a function an attribute that takes no value, such as "noinline" or "cold". */
void gen_attribute(Gen *g, LLVMValueRef function, const char *name);

/* ---- Shorthand (gen.c) */

Val gen_int(Gen *g, int64_t value); /* an i64 */
Val gen_number(Gen *g, Type type, int64_t value);
Val gen_unary(Gen *g, Op op, Val a);
Val gen_binary(Gen *g, Op op, Val a, Val b);
Val gen_with(Gen *g, Op op, Val a, int64_t b); /* b takes the type that `op` needs */
Val gen_select(Gen *g, Val condition, Val a, Val b);
Val gen_convert(Gen *g, Type type, Val a);
Val gen_bitcast(Gen *g, Type type, Val a);
static inline Val gen_add(Gen *g, Val a, Val b) { return gen_binary(g, OP_ADD, a, b); }
static inline Val gen_sub(Gen *g, Val a, Val b) { return gen_binary(g, OP_SUB, a, b); }
static inline Val gen_mul(Gen *g, Val a, Val b) { return gen_binary(g, OP_MUL, a, b); }
static inline Val gen_and(Gen *g, Val a, Val b) { return gen_binary(g, OP_AND, a, b); }
static inline Val gen_less(Gen *g, Val a, Val b) { return gen_binary(g, OP_LT, a, b); }

/* ---- Memory (memory.c) */

Var gen_var(Gen *g, Val first);
Val gen_get(Gen *g, Var var);
void gen_set(Gen *g, Var var, Val value);
Ptr gen_local(Gen *g, Type type, int count); /* an array private to the thread */

Ptr gen_offset(Gen *g, Ptr base, Val index);
Ptr gen_select_pointer(Gen *g, Val condition, Ptr a, Ptr b);
Val gen_load(Gen *g, Ptr base, Val index);
void gen_store(Gen *g, Ptr base, Val index, Val value);

/* `count` neighbours at once, a power of two of them, from an address that is aligned to their total size. */
void gen_load_vector(Gen *g, Ptr at, int count, Val *values);
void gen_store_vector(Gen *g, Ptr at, int count, const Val *values);

Ptr gen_table(Gen *g, Type type, const void *elements, int64_t count);

/* Atomics on elements of 32 or 64 bits. They are relaxed: order other memory with gen_fence. */
bool gen_has_atomic(Op op, Type type);
Val gen_atomic(Gen *g, Op op, Ptr at, Val value);                /* gives the old value */
Val gen_compare_swap(Gen *g, Ptr at, Val expected, Val desired); /* of integers; gives the old value */
Val gen_exchange(Gen *g, Ptr at, Val value);                     /* likewise */
Val gen_atomic_load(Gen *g, Ptr at);
void gen_atomic_store(Gen *g, Ptr at, Val value);
void gen_fence(Gen *g); /* acquire and release, across the device */

/* ---- Control flow (gen.c). Leave these braces only by their end. */

/* Runs the body once between `open` and `close`. Each use names its own variable, so they nest unshadowed. */
#define GEN_BETWEEN(open, close) GEN_BETWEEN_AS(GEN_NAME(__COUNTER__), open, close)
#define GEN_BETWEEN_AS(name, open, close) for (bool name = (open, true); name; name = (close, false))
#define GEN_NAME(number) GEN_PASTE(scope_, number)
#define GEN_PASTE(a, b) a##b

#define GEN_SCOPE(g, open) GEN_BETWEEN(open, gen_end(g))
#define GEN_IF(g, condition) GEN_SCOPE(g, gen_begin_if(g, condition))
#define GEN_LOOP(g) GEN_SCOPE(g, gen_begin_loop(g))

/* i = first, first + step, ... while i < end. The step is positive, and i + step does not overflow. */
#define GEN_FOR(g, i, first, end, step)                                                                      \
    for (Val i = gen_begin_for(g, first, end, step); i.ref; i.ref = (gen_end(g), NULL))

/* Adds code to an enclosing scope, ahead of the scopes that are open inside it. */
#define GEN_IN(g, outer) GEN_IN_AS(GEN_NAME(__COUNTER__), g, outer)
#define GEN_IN_AS(back, g, outer)                                                                            \
    for (Scope *back = gen_switch(g, outer); back; back = (gen_switch(g, back), NULL))

void gen_while(Gen *g, Val condition); /* leaves the innermost loop unless the condition holds */
void gen_stay_in(Gen *g, Scope *loop, Val condition); /* likewise for any around */

bool gen_in_loop(const Gen *g);

void gen_begin_if(Gen *g, Val condition);
void gen_begin_loop(Gen *g);
Val gen_begin_for(Gen *g, Val first, Val end, Val step);
void gen_end(Gen *g);
Scope *gen_switch(Gen *g, Scope *scope); /* gives the scope that was current */

/* Makes `function` current, with an outermost scope; gen_end_function returns from it. */
void gen_begin_function(Gen *g, LLVMValueRef function);
void gen_end_function(Gen *g);
