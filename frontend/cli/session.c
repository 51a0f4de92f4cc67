/* A session is the body of one function, which grows. Functions and small values stay as text, so that
 * constants and untyped numbers mean what they would in a file; an array that is large or slow becomes an
 * argument. */
#include "frontend/cli/session.h"
#include "frontend/syntax/lexer.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REPLAYED_ELEMENTS = 64, MOST_REPLAYED_MS = 1000 };

#define SOURCE_NAME "<prompt>"
#define FUNCTION_NAME "_prompt"

void session_open(Session *s, const Options *options) {
    *s = (Session){options, open_chosen_context(options), .arena = {&s->error}, .imports = ""};
    arr_context_set_memory(s->context, options->memory);
}

void session_close(Session *s) {
    EACH (line, s->lines) arr_array_free(line->array);
    arena_free(&s->arena);
    arr_context_free(s->context);
}

/* Places in the session's text would mean nothing to the user, and the quoted line says it all. */
static bool complain(Session *s, const char *text) {
    Text shown = {0};
    for (const char *end; *text; text = end + (*end != 0)) {
        if (strncmp(text, SOURCE_NAME ":", strlen(SOURCE_NAME ":")) == 0) text = strchr(text, ' ') + 1;
        end = strchrnul(text, '\n');
        text_add(&s->arena, &shown, "%s%.*s", shown.size ? "\n" : "", (int)(end - text), text);
    }
    char *own_line = strstr(shown.chars, "\n  fn " FUNCTION_NAME "(");
    if (own_line) *own_line = 0;
    fflush(stdout);
    print_error(shown.chars);
    return false;
}

static bool complain_of_context(Session *s) { return complain(s, arr_error(s->context)); }

/* ---- Running the session with something after it */

typedef struct Trial {
    arr_program *program;
    LIST(arr_array *) arguments;
    int count; /* of the results; -1 if it does not compile */
    arr_array **results;
} Trial;

static Trial compile(Session *s, const char *statement, const char *value) {
    Trial t = {0};
    Text text = {0};
    text_add(&s->arena, &text, "%sfn " FUNCTION_NAME "(", s->imports);
    EACH (line, s->lines) {
        if (!line->array) continue;
        text_add(&s->arena, &text, "_%d, ", (int)(line - s->lines.items));
        PUSH(&s->arena, t.arguments, line->array);
    }
    text_add(&s->arena, &text, ") {\n");
    EACH (line, s->lines) text_add(&s->arena, &text, "%s\n", line->text ? line->text : "");
    text_add(&s->arena, &text, "%s\n%s\n}", statement, value);
    arr_module *module = arr_module_parse(s->context, text.chars, SOURCE_NAME);
    t.program = arr_compile_function(module, FUNCTION_NAME);
    arr_module_free(module);
    arr_program_set_unfused(t.program, s->options->unfused);
    t.count = arr_program_check(t.program, t.arguments.items, t.arguments.count);
    return t;
}

static bool run(Session *s, Trial *t) {
    t->results = NEW(&s->arena, arr_array *, t->count < 0 ? 0 : t->count);
    bool ok = t->count >= 0 &&
              arr_run(t->program, t->arguments.items, t->arguments.count, t->results, t->count) &&
              arr_wait(s->context);
    if (!ok) complain_of_context(s), free_arrays(t->results, t->count);
    arr_program_free(t->program);
    return ok;
}

static bool show(Session *s, const char *expression) {
    Trial t = compile(s, "", expression);
    if (!run(s, &t)) return false;
    bool ok = true;
    for (int i = 0; ok && i < t.count; i++) ok = print_array(t.results[i]) || complain_of_context(s);
    free_arrays(t.results, t.count);
    return ok;
}

/* ---- Names, and the arrays that they stand for */

static Name *find_name(const Session *s, const char *text) {
    EACH (name, s->names)
        if (strcmp(name->text, text) == 0) return name;
    return NULL;
}

static void declare(Session *s, const char *text, bool is_var) {
    if (!find_name(s, text)) PUSH(&s->arena, s->names, (Name){text});
    find_name(s, text)->is_var = is_var;
}

/* Frees the array that the name last stood for, unless a statement since may have read it. */
static void forget(Session *s, const char *name) {
    for (int i = s->lines.count; i-- > 0;) {
        Line *line = &s->lines.items[i];
        if (line->text && !line->array && strstr(line->text, name)) return;
        if (!line->array || strcmp(line->name, name) != 0) continue;
        arr_array_free(line->array);
        *line = (Line){0};
        return;
    }
}

/* An axis of 1 is sliced, so that it still stretches. */
static void store(Session *s, const char *name, arr_array *array) {
    forget(s, name);
    Text text = {0};
    text_add(&s->arena, &text, "%s %s = _%d", find_name(s, name)->is_var ? "var" : "let", name,
             s->lines.count);
    for (int axis = 0, rank = arr_array_rank(array); axis < rank; axis++)
        text_add(&s->arena, &text, "%s%s%s", axis ? "," : "[",
                 arr_array_shape(array)[axis] == 1 ? "0:1" : ":", axis == rank - 1 ? "]" : "");
    PUSH(&s->arena, s->lines, (Line){text.chars, name, array});
}

/* ---- Statements */

static void add_name(Session *s, Names *names, const char *text) {
    EACH (name, *names)
        if (strcmp(*name, text) == 0) return;
    PUSH(&s->arena, *names, text);
}

/* The names in a pattern, or the session's vars in a target. */
static void find_bound(Session *s, const Ast *ast, bool only_vars, Names *names) {
    if (ast->kind == AST_CHAIN) ast = ast->value;
    EACH (item, ast->items) find_bound(s, *item, only_vars, names);
    if (ast->kind != AST_NAME || is_blank(ast)) return;
    const Name *known = find_name(s, ast->text);
    if (!only_vars || (known && known->is_var)) add_name(s, names, ast->text);
}

static void find_assigned(Session *s, const Ast *ast, Names *names) {
    if (!ast || ast->kind == AST_LAMBDA || ast->kind == AST_FN) return;
    if (ast->kind == AST_ASSIGN) find_bound(s, ast->pattern, true, names);
    EACH (item, ast->items) find_assigned(s, *item, names);
    const Ast *parts[] = {ast->value, ast->body, ast->other};
    for (int i = 0; i < COUNT_OF(parts); i++) find_assigned(s, parts[i], names);
}

/* Functions, tuples and sequences cannot be compared. */
static bool is_array(Session *s, const char *statement, const char *name) {
    Trial t = compile(s, statement, arena_printf(&s->arena, "%s == %s", name, name));
    arr_program_free(t.program);
    return t.count == 1;
}

static bool execute(Session *s, const char *text, const Ast *ast) {
    Names declared = {0}, changed = {0}, arrays = {0};
    if (ast->kind == AST_FN) add_name(s, &declared, ast->text);
    if (ast->kind == AST_LET || ast->kind == AST_VAR) find_bound(s, ast->pattern, false, &declared);
    EACH (name, declared) add_name(s, &changed, *name);
    find_assigned(s, ast, &changed);

    Text values = {0};
    text_add(&s->arena, &values, "(0, ");
    EACH (name, changed)
        if (is_array(s, text, *name)) {
            PUSH(&s->arena, arrays, *name);
            text_add(&s->arena, &values, "%s, ", *name);
        }
    Trial t = compile(s, text, arena_printf(&s->arena, "%s)", values.chars));
    double start = now_ms();
    if (!run(s, &t)) return false;

    bool is_stored = now_ms() - start > MOST_REPLAYED_MS;
    for (int i = 1; i < t.count; i++) is_stored |= arr_array_size(t.results[i]) > MOST_REPLAYED_ELEMENTS;
    EACH (name, declared) declare(s, *name, ast->kind == AST_VAR);
    if (changed.count > (is_stored ? arrays.count : 0)) PUSH(&s->arena, s->lines, (Line){text});
    for (int i = 0; is_stored && i < arrays.count; i++) store(s, arrays.items[i], t.results[i + 1]);
    free_arrays(t.results, is_stored ? 1 : t.count);
    return true;
}

arr_module *session_module(Session *s) { return arr_module_parse(s->context, s->imports, SOURCE_NAME); }

static bool import(Session *s, const char *text) {
    const char *before = s->imports;
    s->imports = arena_printf(&s->arena, "%s%s\n", before, text);
    arr_module *module = session_module(s);
    arr_module_free(module);
    if (module) return true;
    s->imports = before;
    return complain_of_context(s);
}

/* ---- Files */

static bool load(Session *s, const char *name, const char *path) {
    Npy file;
    Complaint complaint;
    int rate = 0;
    if (!open_file(&file, path, &(arr_parameter){name}, &rate, &complaint))
        return npy_close(&file), complain(s, complaint.text);
    arr_array *mapped =
        arr_array_wrap(s->context, file.type, file.rank, file.shape, file.strides, file.data, ARR_HOST);
    arr_array *array = arr_convert(s->context, mapped, file.type);
    bool ok = (array && arr_wait(s->context)) || complain_of_context(s);
    if (ok) declare(s, name, true), store(s, name, array);
    if (!ok) arr_array_free(array);
    if (ok && rate) s->rate = rate;
    arr_array_free(mapped);
    npy_close(&file);
    return ok;
}

bool session_save(Session *s, const char *path, const char *expression, const char *colormap) {
    Trial t = compile(s, "", expression);
    if (!run(s, &t)) return false;
    Tensor tensor = t.count == 1 ? read_tensor(t.results[0]) : (Tensor){0};
    Complaint complaint;
    bool ok = t.count != 1 ? complain(s, "error: a file takes one array, not a tuple")
              : !tensor.data
                  ? complain_of_context(s)
                  : save_file(path, &tensor, colormap, s->rate, &complaint) || complain(s, complaint.text);
    free((void *)tensor.data);
    free_arrays(t.results, t.count);
    return ok;
}

/* ---- What is typed */

typedef struct Entry {
    Session *session;
    const char *text;
    bool ok, is_open;
} Entry;

static bool is_one_of(Token token, const char *characters) {
    return token.kind == TOKEN_SYMBOL && !token.text[1] && strchr(characters, token.text[0]);
}

static int nesting_of(Token token) { return is_one_of(token, "([{") - is_one_of(token, ")]}"); }

static Lexer lexer_of(Session *s, const char *text) {
    return (Lexer){&s->arena, source_new(&s->arena, SOURCE_NAME, text, strlen(text))};
}

static void find_if_open(void *env) {
    Entry *entry = env;
    Lexer lexer = lexer_of(entry->session, entry->text);
    int depth = 0;
    Token last = {0};
    for (Token token; (token = lex(&lexer)).kind != TOKEN_END; last = token) depth += nesting_of(token);
    bool dangles = last.kind == TOKEN_SYMBOL && !is_one_of(last, ")]};:") &&
                   !(last.text[0] >= 'a' && last.text[0] <= 'z');
    entry->is_open = depth > 0 || (depth == 0 && dangles);
}

bool session_wants_more(Session *s, const char *text) {
    Entry entry = {s, text};
    error_catch(&s->error, find_if_open, &entry);
    error_clear(&s->error);
    return entry.is_open;
}

static bool is_pattern(const Ast *ast) {
    EACH (item, ast->items)
        if (!is_pattern(*item)) return false;
    return ast->kind == AST_NAME || ast->kind == AST_TUPLE;
}

/* At the prompt, a plain assignment declares a new var, of any type and shape. */
static bool enter_statement(Session *s, const char *text) {
    Lexer lexer = lexer_of(s, text);
    Token first = lex(&lexer);
    if (first.kind == TOKEN_END) return true;
    if (first.kind == TOKEN_SYMBOL && strcmp(first.text, "import") == 0) return import(s, text);
    const Ast *ast = parse_block(&s->arena, lexer.source)->items.items[0];
    if (ast->kind == AST_ASSIGN && !ast->text && is_pattern(ast->pattern))
        return enter_statement(s, arena_printf(&s->arena, "var %s", text + first.start));
    Names assigned = {0};
    find_assigned(s, ast, &assigned);
    return is_statement(ast) || assigned.count ? execute(s, text, ast) : show(s, text);
}

static void enter_statements(void *env) {
    Entry *entry = env;
    Session *s = entry->session;
    Lexer lexer = lexer_of(s, entry->text);
    size_t start = 0;
    for (int depth = 0; entry->ok;) {
        Token token = lex(&lexer);
        depth += nesting_of(token);
        if (token.kind != TOKEN_END && (depth || !is_one_of(token, ";"))) continue;
        entry->ok = enter_statement(
            s, arena_printf(&s->arena, "%.*s", (int)(token.start - start), lexer.source->text + start));
        if (token.kind == TOKEN_END) break;
        start = token.end + strspn(lexer.source->text + token.end, " ");
    }
}

/* NAME = FILE, as on the command line. */
static bool enter_file(Session *s, const char *text, bool *ok) {
    char name[64], path[4096];
    if (sscanf(text, " %63[A-Za-z0-9_] = %4095[^\n]", name, path) != 2 || (*name >= '0' && *name <= '9'))
        return false;
    for (size_t size = strlen(path); size && (path[size - 1] == ' ' || path[size - 1] == '"');)
        path[--size] = 0;
    if (!is_known_file(path) || strchr(path, '#')) return false;
    *ok = load(s, arena_printf(&s->arena, "%s", name), path + (*path == '"'));
    return true;
}

static void enter(void *env) {
    Entry *entry = env;
    if (!enter_file(entry->session, entry->text, &entry->ok)) enter_statements(entry);
}

bool session_enter(Session *s, const char *text) {
    Entry entry = {s, text, .ok = true};
    if (error_catch(&s->error, enter, &entry)) return entry.ok;
    Complaint complaint;
    error_format(&s->error, complaint.text, sizeof complaint.text);
    error_clear(&s->error);
    return complain(s, complaint.text);
}
