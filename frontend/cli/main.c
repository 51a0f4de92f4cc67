/* Reads the command line and hands it to a command. */
#include "frontend/cli/usage.h"
#include "frontend/syntax/guess.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const Command *find_command(const char *name) {
    Guess guess = {name};
    for (const Command *command = all_commands; command->name; command++) {
        if (strcmp(command->name, name) == 0) return command;
        guess_offer(&guess, command->name);
    }
    if (has_extension(name, ".arr"))
        fail(EXIT_USAGE, "unknown command '%s'; did you mean 'arr run %s'?", name, name);
    fail(EXIT_USAGE, "unknown command '%s'%s", name, guess.advice);
}

/* A full disk may show only when the last of the output leaves. */
static int flushed(int status) {
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_ERROR, "cannot write the output: %s", strerror(errno));
    return status;
}

/* Any other word that starts with '-' is an expression, such as -1 or -inf. */
static bool is_option(const char *word) {
    if (word[0] != '-') return false;
    return word[1] == '-' ? isalpha((unsigned char)word[2]) : isalpha((unsigned char)word[1]) && !word[2];
}

static OptionId find_option(const char *word) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    Guess guess = {name};
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (strcmp(all_options[id].name, name) == 0) return id;
        guess_offer(&guess, all_options[id].name);
    }
    guess_offer(&guess, "--help");
    guess_offer(&guess, "--version");
    bool means_output = strncmp(name, "--out", strlen("--out")) == 0;
    fail(EXIT_USAGE, "unknown option '%s'%s", name, means_output ? "; did you mean '-o'?" : guess.advice);
}

static bool is_choice(const Option *option, const char *word) {
    for (const char *const *choice = option->choices; word && *choice; choice++)
        if (strcmp(*choice, word) == 0) return true;
    return false;
}

[[noreturn]] static void refuse_choice(const Option *option, const char *word) {
    char list[200], *end = list;
    Guess guess = {word};
    for (const char *const *choice = option->choices; *choice; choice++) {
        end = stpcpy(stpcpy(end, end == list ? "" : choice[1] ? ", " : " or "), *choice);
        guess_offer(&guess, *choice);
    }
    fail(EXIT_USAGE, "%s takes %s, not '%s'%s", option->name, list, word, guess.advice);
}

/* Gives the option's value, from `--name=value` or from the next word, which it then steps over. */
static const char *option_value(const Option *option, char ***word) {
    const char *equals = strchr(**word, '=');
    if (!option->value && equals) fail(EXIT_USAGE, "%s takes no value", option->name);
    if (!option->value) return "";
    if (option->optional && !equals && !is_choice(option, (*word)[1])) return option->choices[0];
    const char *value = equals ? equals + 1 : *++*word;
    if (!value || !*value) fail(EXIT_USAGE, "%s needs a value", option->name);
    if (option->choices && !is_choice(option, value)) refuse_choice(option, value);
    return value;
}

static int parse_rate(const char *text) {
    char *end;
    long rate = strtol(text, &end, 10);
    if (*end || rate < 1 || rate > 10000000)
        fail(EXIT_USAGE, "--rate takes a whole number such as 48000, not '%s'", text);
    return (int)rate;
}

static size_t parse_size(const char *text) {
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) bytes *= (double)((size_t)1 << 10 * (unit - units + 1));
    if (end[unit != NULL] || !(bytes >= 1 && bytes < 0x1p63))
        fail(EXIT_USAGE, "--memory takes a size such as 512M or 2G, not '%s'", text);
    return (size_t)bytes;
}

static const Command *parse(char **word, Options *options) {
    const Command *command = NULL;
    const char *values[OPTION_COUNT] = {0};
    bool help = false;
    for (bool ended = false; *word; word++) {
        if (!ended && strcmp(*word, "--") == 0) {
            ended = true;
        } else if (!ended && (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0 ||
                              (!command && strcmp(*word, "help") == 0))) {
            help = true;
        } else if (!ended && strcmp(*word, "--version") == 0) {
            puts("arr " ARR_CLI_VERSION);
            exit(flushed(0));
        } else if (!ended && is_option(*word)) {
            OptionId option = find_option(*word);
            values[option] = option_value(&all_options[option], &word);
            if (option == OUTPUT) options->outputs.items[options->outputs.count++] = values[option];
            if (option == LOAD) options->plugins.items[options->plugins.count++] = values[option];
        } else if (command) {
            options->operands.items[options->operands.count++] = *word;
        } else {
            command = find_command(*word);
        }
    }
    if (help) print_help(command), exit(flushed(0));
    if (!command) fail(EXIT_USAGE, "expected a command");
    for (OptionId option = 0; option < OPTION_COUNT; option++)
        if (values[option] && !(command->options >> option & 1))
            fail(EXIT_USAGE, "'arr %s' does not take %s", command->name, all_options[option].name);
    options->device = values[DEVICE], options->entry = values[ENTRY];
    options->arch = values[ARCH], options->emit = values[EMIT], options->colormap = values[COLORMAP];
    options->unfused = values[UNFUSED], options->profile = values[PROFILE], options->json = values[JSON];
    options->mpi = values[MPI];
    if (values[MEMORY]) options->memory = parse_size(values[MEMORY]);
    if (values[RATE]) options->rate = parse_rate(values[RATE]);
    return command;
}

int main(int argc, char **argv) {
    const char *operands[argc + 1], *outputs[argc + 1], *plugins[argc + 1];
    Options options = {.operands.items = operands, .outputs.items = outputs, .plugins.items = plugins};
    const Command *command = parse(argv + (argc > 0), &options);
    if (command->needs && !options.operands.count)
        fail(EXIT_USAGE, "'arr %s' needs %s", command->name, command->needs);
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead */
    if (options.mpi) join_ranks();
    int status = flushed(command->run(&options));
    leave_ranks();
    return status;
}
