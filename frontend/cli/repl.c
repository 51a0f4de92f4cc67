/* arr repl: the terminal, with its line editing, history and Ctrl-C, and the commands that start with ':'. */
#include "frontend/cli/session.h"
#include "frontend/formats/palette.h"
#include "frontend/syntax/guess.h"

#include <ctype.h>
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HISTORY_SIZE = 1000 };

static const char HELP[] =
    "Type an expression to see its value. let, var, fn, import, loops and assignments are kept.\n"
    "  x = data.csv          read a file\n"
    "  :save FILE EXPR       write a value; :save --colormap FILE EXPR for a picture of any range\n"
    "  :names                list the names that have a meaning, which Tab completes\n"
    "  :help, :quit          Ctrl-D quits too, and Ctrl-C stops a run or drops what was typed\n";

typedef struct Prompt {
    Session session;
    EditLine *editor;
    History *history;
    const char *history_path; /* NULL if none is kept */
    Text typed;               /* the lines of a statement that has not ended */
    bool abandoned, quitting, failed;
} Prompt;

static Prompt *prompt_of(EditLine *editor) {
    void *prompt;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return prompt;
}

/* ---- Ctrl-C: a signal during a run, and a key while a line is edited */

static arr_context *volatile interruptible;

static void on_interrupt(int) { arr_cancel(interruptible); }

static void catch_interrupts(arr_context *context) {
    interruptible = context;
    sigaction(SIGINT,
              &(struct sigaction){.sa_handler = context ? on_interrupt : SIG_DFL, .sa_flags = SA_RESTART},
              NULL);
}

static unsigned char abandon(EditLine *editor, int) {
    prompt_of(editor)->abandoned = true;
    return CC_EOF;
}

/* ---- Names */

static int alphabetically(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static Names names_starting(Session *s, const char *start, size_t size) {
    Names all = {0}, chosen = {0};
    arr_module *module = session_module(s);
    for (const char *const *name = arr_module_names(module); name && *name; name++)
        PUSH(&s->arena, all, *name);
    EACH (name, s->names) PUSH(&s->arena, all, name->text);
    if (all.count) qsort(all.items, all.count, sizeof *all.items, alphabetically);
    EACH (name, all)
        if (strncmp(*name, start, size) == 0 && (name == all.items || strcmp(*name, name[-1]) != 0))
            PUSH(&s->arena, chosen, arena_printf(&s->arena, "%s", *name));
    arr_module_free(module);
    return chosen;
}

static void print_names(Names names) {
    int column = 0;
    EACH (name, names) {
        if (column + strlen(*name) >= 80) column = 0, putchar('\n');
        column += printf(column ? " %s" : "%s", *name);
    }
    putchar('\n');
}

/* Adds what all the names that fit have in common, or else lists them. With no word to go on, it indents. */
static unsigned char complete(EditLine *editor, int) {
    Session *s = &prompt_of(editor)->session;
    const LineInfo *line = el_line(editor);
    const char *word = line->cursor;
    while (word > line->buffer && (isalnum((unsigned char)word[-1]) || word[-1] == '_')) word--;
    size_t size = (size_t)(line->cursor - word), shared = size;
    if (!size) return el_insertstr(editor, "  "), CC_REFRESH;
    Names names = names_starting(s, word, size);
    if (!names.count) return CC_REFRESH_BEEP;
    const char *first = names.items[0], *last = names.items[names.count - 1];
    while (first[shared] && first[shared] == last[shared]) shared++;
    if (shared > size)
        el_insertstr(editor, arena_printf(&s->arena, "%.*s", (int)(shared - size), first + size));
    if (shared > size || names.count == 1) return CC_REFRESH;
    putchar('\n'), print_names(names);
    return CC_REDISPLAY;
}

/* ---- Commands */

static bool refuse(Session *s, const char *message, const char *advice) {
    print_error(arena_printf(&s->arena, "error: %s%s", message, advice));
    return false;
}

/* Takes the next word, which may be in double quotes. */
static const char *take_word(Session *s, const char **text) {
    const char *word = *text + strspn(*text, " \t");
    bool quoted = *word == '"';
    size_t size = strcspn(word += quoted, quoted ? "\"" : " \t\n");
    *text = word + size + (word[size] == '"');
    return arena_printf(&s->arena, "%.*s", (int)size, word);
}

static bool save(Session *s, const char *text) {
    static const char *const palettes[] = {PALETTE_NAMES};
    const char *path = take_word(s, &text), *colormap = NULL;
    if (strncmp(path, "--colormap", strlen("--colormap")) == 0) {
        colormap = strchr(path, '=') ? strchr(path, '=') + 1 : palettes[0];
        if (!palette_named(colormap)) return refuse(s, "unknown palette; 'arr run --help' lists them", "");
        path = take_word(s, &text);
    }
    text += strspn(text, " \t\n");
    return *text ? session_save(s, path, text, colormap) : refuse(s, "expected :save FILE EXPR", "");
}

static bool obey(Prompt *p, const char *text) {
    static const char *const commands[] = {":help", ":names", ":quit", ":save"};
    Session *s = &p->session;
    const char *word = take_word(s, &text);
    if (strcmp(word, ":save") == 0) return save(s, text);
    if (strcmp(word, ":names") == 0) return print_names(names_starting(s, "", 0)), true;
    if (strcmp(word, ":help") == 0) return fputs(HELP, stdout), true;
    if (strcmp(word, ":quit") == 0 || strcmp(word, ":q") == 0) return p->quitting = true;
    Guess guess = {word};
    for (int i = 0; i < COUNT_OF(commands); i++) guess_offer(&guess, commands[i]);
    return refuse(s, arena_printf(&s->arena, "unknown command '%s'", word),
                  guess.best ? guess.advice : "; see :help");
}

/* What Python's prompt takes. Gives NULL for anything else. */
static const char *command_meant(const char *text) {
    static const char *const exits[] = {"exit", "exit()", "quit", "quit()"};
    for (int i = 0; i < COUNT_OF(exits); i++)
        if (strcmp(text, exits[i]) == 0) return ":quit";
    return strcmp(text, "help") == 0 ? ":help" : NULL;
}

/* ---- The loop */

static char *prompt_text(EditLine *editor) { return prompt_of(editor)->typed.size ? "...  " : "arr> "; }

static void open_editor(Prompt *p) {
    HistEvent event;
    setlocale(LC_CTYPE, ""); /* characters alone: numbers are the same everywhere */
    p->editor = el_init("arr", stdin, stdout, stderr);
    p->history = history_init();
    if (!p->editor || !p->history) fail(EXIT_ERROR, "out of memory");
    history(p->history, &event, H_SETSIZE, HISTORY_SIZE);
    history(p->history, &event, H_SETUNIQUE, 1);
    if (getenv("HOME")) p->history_path = arena_printf(&p->session.arena, "%s/.arr_history", getenv("HOME"));
    if (p->history_path) history(p->history, &event, H_LOAD, p->history_path);
    el_set(p->editor, EL_CLIENTDATA, p);
    el_set(p->editor, EL_PROMPT, prompt_text);
    el_set(p->editor, EL_EDITOR, "emacs");
    el_set(p->editor, EL_SIGNAL, 1);
    el_set(p->editor, EL_HIST, history, p->history);
    el_wset(p->editor, EL_ADDFN, L"complete", L"Complete a name", complete); /* el_set would leak these */
    el_set(p->editor, EL_BIND, "^I", "complete", NULL);
    el_set(p->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_wset(p->editor, EL_ADDFN, L"abandon", L"Drop what was typed", abandon);
    el_set(p->editor, EL_SETTY, "-d", "-intr", NULL);
    el_set(p->editor, EL_BIND, "^C", "abandon", NULL);
    el_source(p->editor, NULL);
    printf("arr " ARR_CLI_VERSION " on %s. Type :help for help.\n",
           arr_context_device(p->session.context)->name);
}

static void submit(Prompt *p) {
    char *text = p->typed.chars;
    while (p->typed.size && isspace((unsigned char)text[p->typed.size - 1])) text[--p->typed.size] = 0;
    p->typed = (Text){0};
    if (!*text) return;
    HistEvent event;
    if (p->history) history(p->history, &event, H_ENTER, text);
    if (p->history_path) history(p->history, &event, H_SAVE, p->history_path);
    const char *command = *text == ':' ? text : command_meant(text);
    arr_resume(p->session.context);
    p->failed |= !(command ? obey(p, command) : session_enter(&p->session, text));
    fflush(stdout);
}

/* Adds a line to what has been typed. Gives false at the end of the input. */
static bool read_line(Prompt *p) {
    char *owned = NULL;
    p->abandoned = false;
    const char *line = p->editor                                  ? el_gets(p->editor, &(int){0})
                       : getline(&owned, &(size_t){0}, stdin) > 0 ? owned
                                                                  : NULL;
    if (line) text_add(&p->session.arena, &p->typed, "%s", line);
    if (!line && p->editor) putchar('\n'), p->typed = (Text){0};
    free(owned);
    return line || p->abandoned;
}

static void converse(Prompt *p) {
    while (!p->quitting && read_line(p))
        if (p->typed.size && !session_wants_more(&p->session, p->typed.chars)) submit(p);
    if (p->typed.size) submit(p);
}

int command_repl(const Options *options) {
    Prompt p = {0};
    Session *s = &p.session;
    session_open(s, options);
    for (int i = 0; i < options->operands.count; i++) {
        const char *word = options->operands.items[i];
        p.failed |= !session_enter(
            s, argument_name_size(word) ? word : arena_printf(&s->arena, "import \"%s\"", word));
    }
    bool interactive = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    if (interactive) open_editor(&p), catch_interrupts(s->context);
    converse(&p);
    if (interactive) catch_interrupts(NULL), el_end(p.editor), history_end(p.history);
    session_close(s);
    return p.failed && !interactive ? EXIT_ERROR : 0;
}
