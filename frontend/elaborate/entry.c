/* The entry function: its parameters as the host sees them, and a call of it on the host's arguments. */
#include "frontend/elaborate/evaluator.h"
#include "frontend/syntax/guess.h"

/* ---- Parameters */

/* The argument for a sequence is an array with one more axis, the first. */
static bool is_sequence(const Ast *type) { return type->kind == AST_SEQ_TYPE; }
static const Ast *array_type(const Ast *type) { return is_sequence(type) ? type->type : type; }

arr_parameter describe_parameter(Arena *arena, const char *name, const Ast *type) {
    if (!type) return (arr_parameter){.name = name};
    const Ast *array = array_type(type);
    if (array->kind != AST_TYPE || array->items.count + is_sequence(type) > ARR_MAX_RANK)
        error_throw(arena->error, type->loc,
                    "wrong type: the elements of %s must be arrays of rank %d or less", name,
                    ARR_MAX_RANK - 1);
    arr_parameter parameter = {name, .typed = true, .type = array->element, .sequence = is_sequence(type)};
    if (parameter.sequence) parameter.extents[parameter.rank++] = "_";
    EACH (extent, array->items) parameter.extents[parameter.rank++] = (*extent)->text;
    return parameter;
}

static bool is_tuple(const Ast *ast) { return ast && ast->kind == AST_TUPLE; }

/* The host gives a sequence of tuples as a tuple of sequences. */
static const Ast *unzipped(Arena *arena, const Ast *type) {
    if (!type || !is_sequence(type) || !is_tuple(type->type)) return type;
    Ast *tuple = COPY(arena, Ast, type->type, 1);
    tuple->items = (Asts){0};
    EACH (member, type->type->items) {
        Ast *sequence = COPY(arena, Ast, type, 1);
        sequence->type = *member;
        PUSH(arena, tuple->items, sequence);
    }
    return tuple;
}

/* `name` serves where the pattern has none to give. */
static void flatten(Arena *arena, Parameters *out, const char *name, const Ast *pattern, const Ast *type) {
    if (pattern && pattern->kind == AST_NAME && !is_blank(pattern)) name = pattern->text;
    type = unzipped(arena, type);
    if (!is_tuple(type)) {
        PUSH(arena, *out, describe_parameter(arena, name, type));
        return;
    }
    bool matches = is_tuple(pattern) && pattern->items.count == type->items.count;
    for (int i = 0; i < type->items.count; i++)
        flatten(arena, out, arena_printf(arena, "%s.%d", name, i), matches ? pattern->items.items[i] : NULL,
                type->items.items[i]);
}

typedef struct Lookup {
    Arena *arena;
    const Module *module;
    const char *name;
    Entry *entry;
} Lookup;

static void find(void *env) {
    Lookup *lookup = env;
    Arena *arena = lookup->arena;
    const Definition *definition = module_find(lookup->module, lookup->name, NULL);
    if (!definition || definition->ast->kind != AST_FN) {
        Guess guess = {lookup->name};
        EACH (other, lookup->module->visible) guess_offer(&guess, (*other)->name);
        error_throw(arena->error, NOWHERE, "unknown function '%s': %s has no 'fn %s'%s", lookup->name,
                    lookup->module->source->name, lookup->name, guess.advice);
    }
    Entry *entry = lookup->entry = NEW(arena, Entry, 1);
    entry->definition = definition;
    EACH (param, definition->ast->items) {
        int first = entry->parameters.count;
        flatten(arena, &entry->parameters, arena_printf(arena, "_%d", first + 1), (*param)->pattern,
                (*param)->type);
        for (int i = first; i < entry->parameters.count; i++) {
            entry->parameters.items[i].has_default = (*param)->value;
            entry->parameters.items[i].position = (int)(param - definition->ast->items.items);
        }
    }
}

const Entry *entry_find(Arena *arena, const Module *module, const char *name) {
    Lookup lookup = {arena, module, .name = name};
    return error_catch(arena->error, find, &lookup) ? lookup.entry : NULL;
}

/* ---- Arguments */

void declare_sizes(Scope *scope, Asts params, const Ast *type, int number) {
    int axis = is_sequence(type);
    EACH (extent, array_type(type)->items) {
        const char *name = size_name(params, *extent);
        if (name && !scope_find(scope, name))
            scope_let(scope, name, build_argument_size(builder_of(scope), number, axis));
        axis++;
    }
}

/* An extent that depends on another parameter is left for the call to check. */
Value *declare_argument(const Scope *scope, Asts params, const Ast *type, int number, const char *name,
                        Type element) {
    Value *extents[ARR_MAX_RANK] = {0};
    int rank = is_sequence(type);
    EACH (item, array_type(type)->items) {
        const Ast *extent = (*item)->value;
        bool is_known = !is_blank(extent) && !mentions_parameter(extent, params, 0);
        extents[rank++] = is_known ? evaluate_extent(scope, extent) : NULL;
    }
    Builder *b = at(scope, type);
    Value *argument = build_parameter(b, number, name, element, extents, rank);
    return is_sequence(type) ? build_sequence_parameter(b, argument, name) : argument;
}

/* A walk over the flattened parameters, made once for the sizes and once more for the values. */
typedef struct Elaboration {
    Evaluator evaluator;
    const Entry *entry;
    const ArgumentType *arguments;
    Scope scope;
    int place, number; /* among all the parameters, and among those given */
    bool sizes_only;
    Function *function;
} Elaboration;

static Value *next_array(Elaboration *e, const Ast *type) {
    Builder *b = builder_of(&e->scope);
    Asts params = e->entry->definition->ast->items;
    const arr_parameter *parameter = &e->entry->parameters.items[e->place];
    ArgumentType argument = e->arguments[e->place++];
    if (!argument.given && !parameter->has_default)
        build_fail(b, "the argument %s is missing", parameter->name);
    if (!argument.given) return NULL;
    int number = e->number++;
    bool as_declared =
        type && argument.rank == parameter->rank; /* if not, the call broadcasts or refuses it */
    if (parameter->sequence && !as_declared)
        build_fail(b,
                   "the shape of the argument %s has rank %d, and must have rank %d: the first axis counts "
                   "its elements",
                   parameter->name, argument.rank, parameter->rank);
    if (e->sizes_only && as_declared) declare_sizes(&e->scope, params, type, number);
    if (e->sizes_only) return NULL;
    if (as_declared) return declare_argument(&e->scope, params, type, number, parameter->name, argument.type);
    Value *value = build_parameter(b, number, parameter->name, argument.type, NULL, argument.rank);
    return argument.untyped ? build_untyped(b, value) : value;
}

static Value *next_argument(Elaboration *e, const Ast *declared) {
    Builder *b = builder_of(&e->scope);
    const Ast *type = unzipped(b->arena, declared);
    if (!is_tuple(type)) return next_array(e, type);
    Value **members = NEW(b->arena, Value *, type->items.count);
    int given = 0;
    for (int i = 0; i < type->items.count; i++)
        given += (members[i] = next_argument(e, type->items.items[i])) != NULL;
    if (given && given < type->items.count)
        build_fail(b, "a member of this tuple is missing: give them all, or none");
    return given ? (type == declared ? build_tuple : build_sequence_of_tuples)(b, members, given) : NULL;
}

static Value **walk_arguments(Elaboration *e, bool sizes_only) {
    Asts params = e->entry->definition->ast->items;
    Value **given = NEW(builder_of(&e->scope)->arena, Value *, params.count);
    e->place = e->number = 0;
    e->sizes_only = sizes_only;
    for (int i = 0; i < params.count; i++) {
        at(&e->scope, params.items[i]);
        given[i] = next_argument(e, params.items[i]->type);
    }
    return given;
}

static void call_entry(void *env) {
    Elaboration *e = env;
    const Definition *definition = e->entry->definition;
    walk_arguments(e, true);
    Value **given = walk_arguments(e, false);
    Builder *b = at(&e->scope, definition->ast);
    Value *result =
        closure_apply(scope_lookup(&(Scope){&e->evaluator, .home = definition}, definition->name), given);
    at(&e->scope, definition->ast);
    if (e->entry->converts) result = convert_exactly(b, result, e->entry->result);
    e->function = build_finish(b, definition->name, result);
}

Function *elaborate(Graph *graph, Error *error, const Entry *entry, const ArgumentType *arguments) {
    Elaboration e = {.entry = entry, .arguments = arguments};
    evaluator_init(&e.evaluator, graph, error);
    e.evaluator.context = entry->context;
    e.scope = (Scope){&e.evaluator, .home = entry->definition};
    builder_of(&e.scope)->across_ranks = entry->across_ranks;
    return error_catch(error, call_entry, &e) ? e.function : NULL;
}
