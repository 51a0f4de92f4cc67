#include "runtime/pack.h"

#include <string.h>

/* ---- Bytes and text */

static void expect(const Packer *p, bool sound) {
    if (!sound) error_throw(p->arena->error, NOWHERE, "a packed plan is damaged");
}

static const char *take(Packer *p, size_t size) {
    expect(p, size <= p->bytes.size);
    p->bytes = (Blob){p->bytes.bytes + size, p->bytes.size - size};
    return p->bytes.bytes - size;
}

static char *extend(Packer *p, size_t size) {
    size_t used = p->bytes.size;
    if (used + size > p->capacity) {
        char *grown = NEW(p->arena, char, p->capacity = 2 * (used + size));
        p->bytes.bytes = used ? memcpy(grown, p->bytes.bytes, used) : grown;
    }
    p->bytes.size += size;
    return (char *)p->bytes.bytes + used;
}

void pack_bytes(Packer *p, void *bytes, size_t size) {
    if (size && p->unpacks) memcpy(bytes, take(p, size), size);
    if (size && !p->unpacks) memcpy(extend(p, size), bytes, size);
}

void pack_bool(Packer *p, void *flag, size_t size) {
    pack_bytes(p, flag, size);
    expect(p, *(uint8_t *)flag <= 1);
}

void *pack_room(Packer *p, size_t count, size_t size) {
    expect(p, count <= p->bytes.size);
    return arena_alloc(p->arena, count + 1, size);
}

void pack_blob(Packer *p, Blob *blob) {
    PACK(p, blob->size);
    if (p->unpacks) blob->bytes = pack_room(p, blob->size, 1);
    pack_bytes(p, (char *)blob->bytes, blob->size);
}

void pack_text(Packer *p, const char **chars) {
    Blob blob = {*chars, *chars ? strlen(*chars) + 1 : 0};
    pack_blob(p, &blob);
    if (p->unpacks && blob.size) *chars = blob.bytes;
}

static void pack_source(Packer *p, Source *source) {
    Blob text = {source->text, source->size};
    pack_text(p, &source->name);
    pack_blob(p, &text);
    if (p->unpacks) *source = (Source){source->name, text.bytes, text.size};
}

static void pack_place(Packer *p, Loc *loc) {
    int number = loc->source ? 0 : -1;
    while (number >= 0 && number < p->sources.count && p->sources.items[number] != loc->source) number++;
    PACK(p, number);
    PACK(p, loc->offset);
    expect(p, number <= p->sources.count);
    if (number == p->sources.count) {
        pack_source(p, (Source *)PLACE(p, loc->source, Source, 1));
        PUSH(p->arena, p->sources, loc->source);
    }
    if (p->unpacks && number >= 0) loc->source = p->sources.items[number];
}

void pack_loc(Packer *p, Loc *loc) {
    for (int notes = 0;; notes++) {
        pack_place(p, loc);
        bool is_called = loc->caller && notes < MOST_NOTES;
        PACK(p, is_called);
        if (!is_called) return;
        Caller *caller = (Caller *)PLACE(p, loc->caller, Caller, 1);
        pack_text(p, &caller->function);
        loc = &caller->loc;
    }
}

/* ---- Plans */

static void pack_site(Packer *p, Site *site) {
    PACKS_ALL_OF(Site, 40);
    pack_loc(p, &site->loc);
    pack_text(p, &site->message);
    PACK(p, site->detail_count);
}

static void pack_kernel(Packer *p, Kernel *kernel) {
    PACKS_ALL_OF(Kernel, 48);
    pack_text(p, &kernel->name);
    PACK(p, kernel->threads);
    PACK_LIST(p, kernel->operands, PACK_PLAIN);
    PACK(p, kernel->cooperative);
    PACK(p, kernel->measured);
    PACK(p, kernel->bytes);
}

static void pack_unit(Packer *p, Unit *unit) {
    PACKS_ALL_OF(Unit, 48);
    PACK(p, unit->kernel_count);
    pack_text(p, &unit->ptx);
    pack_blob(p, &unit->binary);
    pack_text(p, &unit->llvm);
}

static void pack_foreign(Packer *p, ForeignStep *call) {
    PACKS_ALL_OF(ForeignStep, 88);
    PACK(p, call->routine);
    pack_text(p, &call->name);
    pack_loc(p, &call->loc);
    PACK_LIST(p, call->arrays, PACK_PLAIN);
    PACK(p, call->outputs);
    PACK_LIST(p, call->numbers, PACK_PLAIN);
    PACK(p, call->batch);
}

static void pack_step(Packer *p, Step *step) {
    PACKS_ALL_OF(Step, 64);
    PACK(p, step->kind);
    PACK(p, step->to);
    PACK(p, step->in);
    PACK_LIST(p, step->list, PACK_PLAIN);
    PACK(p, step->type);
    PACK(p, step->operand);
    switch (step->kind) {
    case STEP_CONST: PACK(p, step->value); break;
    case STEP_ARGUMENT: PACK(p, step->property); break;
    case STEP_OP: PACK(p, step->op); break;
    case STEP_CHECK: PACK(p, step->site); break;
    case STEP_LAUNCH: PACK(p, step->kernel); break;
    case STEP_FOREIGN: pack_foreign(p, (ForeignStep *)PLACE(p, step->foreign, ForeignStep, 1)); break;
    case STEP_WHILE:
    case STEP_IF: PACK_LIST(p, step->body, pack_step); break;
    case STEP_SET:
    case STEP_FETCH:
    case STEP_ALLOC:
    case STEP_ZERO:
    case STEP_SHARE:
    case STEP_OWN:
    case STEP_DROP:
    case STEP_SORT:
    case STEP_FIT:
    case STEP_INLET:
    case STEP_OUTLET:
    case STEP_STINT:
    case STEP_READ:
    case STEP_WRITE:
    case STEP_PROGRESS:
    case STEP_CLOSE: break;
    }
}

static void pack_result(Packer *p, Result *result) {
    PACKS_ALL_OF(Result, 52);
    PACK(p, result->type);
    PACK(p, result->rank);
    PACK(p, result->extents);
    PACK(p, result->source);
    PACK(p, result->let_out);
}

static void pack_plan(Packer *p, Plan *plan) {
    PACKS_ALL_OF(Plan, 232);
    PACK(p, plan->target);
    PACK(p, plan->register_count);
    PACK(p, plan->slot_count);
    PACK(p, plan->argument_count);
    pack_bytes(p, (Intake *)PLACE(p, plan->intakes, Intake, plan->argument_count),
               (size_t)plan->argument_count * sizeof(Intake));
    PACK_LIST(p, plan->entry, pack_step);
    PACK_LIST(p, plan->steps, pack_step);
    PACK(p, plan->fits);
    PACK_LIST(p, plan->measure, pack_step);
    PACK_LIST(p, plan->results, pack_result);
    PACK_LIST(p, plan->sites, pack_site);
    PACK_LIST(p, plan->kernels, pack_kernel);
    PACK_LIST(p, plan->units, pack_unit);
    pack_text(p, &plan->explanation);
    pack_text(p, &plan->diagram);
    pack_text(p, &plan->ir);
}

Blob plan_pack(Arena *arena, const Plan *plan) {
    Packer p = {arena};
    pack_plan(&p, (Plan *)plan);
    return p.bytes;
}

typedef struct Unpacking {
    Packer packer;
    Plan *plan;
} Unpacking;

static void unpack(void *env) {
    Unpacking *u = env;
    pack_plan(&u->packer, u->plan = NEW(u->packer.arena, Plan, 1));
}

Plan *plan_unpack(Blob bytes, Error *error) {
    Arena arena = {.error = error};
    Unpacking u = {{&arena, true, bytes}};
    if (!error_catch(error, unpack, &u)) {
        arena_free(&arena);
        return NULL;
    }
    u.plan->arena = arena;
    return u.plan;
}
