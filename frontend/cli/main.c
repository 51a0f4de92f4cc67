/* Reads the command line and hands it to a command. */
#include "frontend/cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "usage: arr COMMAND [OPTION]...\n"
    "\n"
    "  arr run FILE [ARG | NAME=ARG]...    run a program\n"
    "  arr eval EXPR [NAME=ARG]...         evaluate an expression\n"
    "  arr bench FILE [ARG]...             time a program\n"
    "  arr ptx FILE [ARG]...               print its PTX; needs no GPU\n"
    "  arr explain FILE [ARG]...           show its kernels and what each one fused\n"
    "  arr check FILE [ARG]...             look for errors without running it\n"
    "  arr test FILE...                    run the '# test:' comments\n"
    "  arr devices [NEED=N]...             list the devices, or describe the best that meets the needs\n"
    "\n"
    "An ARG is a .npy file or an expression: 3, -1, '[[1, 2], [3, 4]]', 'normal(1, [4096])'.\n"
    "A .bin file, or - for a standard stream, holds raw elements; n=1024 gives one of their sizes.\n"
    "\n"
    "  -o OUT            write a result to a .npy or .bin file or -, once for each; or a listing to a file\n"
    "  --device DEVICE   auto, cpu, cuda, cuda:N or a list to try in turn (default: $ARR_DEVICE, or else "
    "auto)\n"
    "  --memory SIZE     cap the device's memory, as in 512M or 2G; sequences run in chunks that fit\n"
    "  --entry NAME      the function to use (default: main)\n"
    "  --load PLUGIN     take implementations of foreign functions from a shared library\n"
    "  --arch ARCH       for ptx and explain: sm_75 to sm_120, or cpu (default: the device's)\n"
    "  --emit ir|llvm    for explain: show the graph or the LLVM module instead\n"
    "  --unfused         store every intermediate array\n"
    "  --profile         for run and eval: show each kernel's time and bandwidth\n"
    "  --json            for devices: give all their properties as JSON\n"
    "  --                what follows is not an option\n"
    "  -h, --help        show this\n"
    "  --version         show the version\n"
    "\n"
    "The exit status is 0; 1 for an error in the program, its input or the device; 2 for wrong usage.\n";

typedef enum Option {
    OUTPUT,
    MEMORY,
    DEVICE,
    LOAD,
    ENTRY,
    ARCH,
    EMIT,
    UNFUSED,
    PROFILE,
    JSON,
    OPTION_COUNT
} Option;

static const char *const option_names[] = {"-o",     "--memory", "--device",  "--load",    "--entry",
                                           "--arch", "--emit",   "--unfused", "--profile", "--json"};

typedef struct Command {
    const char *name;
    int (*run)(const Options *);
    const char *operand; /* what the first one is; NULL if it needs none */
    int options;         /* a mask of (1 << Option) */
} Command;

enum {
    ON_DEVICE = 1 << DEVICE | 1 << LOAD,
    RUNNING = 1 << MEMORY | ON_DEVICE | 1 << ENTRY | 1 << UNFUSED,
    LISTING = RUNNING | 1 << OUTPUT | 1 << ARCH
};

static const Command commands[] = {
    {"run", command_run, "a file", RUNNING | 1 << OUTPUT | 1 << PROFILE},
    {"eval", command_eval, "an expression",
     1 << MEMORY | ON_DEVICE | 1 << UNFUSED | 1 << OUTPUT | 1 << PROFILE},
    {"bench", command_bench, "a file", RUNNING},
    {"ptx", command_ptx, "a file", LISTING},
    {"explain", command_explain, "a file", LISTING | 1 << EMIT},
    {"check", command_check, "a file", ON_DEVICE | 1 << ENTRY},
    {"test", command_test, "a file", RUNNING},
    {"devices", command_devices, NULL, 1 << DEVICE | 1 << JSON},
};

static const Command *find_command(const char *name) {
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(commands[i].name, name) == 0) return &commands[i];
    fail(EXIT_USAGE, "unknown command '%s'", name);
}

/* A full disk may show only when the last of the output leaves. */
static int flushed(int status) {
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_ERROR, "cannot write the output: %s", strerror(errno));
    return status;
}

static _Noreturn void answer(const char *text) {
    fputs(text, stdout);
    exit(flushed(0));
}

/* Any other word that starts with '-' is an expression, such as -1 or -inf. */
static bool is_option(const char *word) {
    if (word[0] != '-') return false;
    return word[1] == '-' ? isalpha((unsigned char)word[2]) : isalpha((unsigned char)word[1]) && !word[2];
}

static Option find_option(const char *word) {
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) answer(HELP);
    if (strcmp(word, "--version") == 0) answer("arr " ARR_CLI_VERSION "\n");
    size_t size = strcspn(word, "=");
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (strncmp(option_names[option], word, size) == 0 && !option_names[option][size]) return option;
    fail(EXIT_USAGE, "unknown option '%s'", word);
}

/* Gives the option's value, from `--name=value` or from the next word, which it then steps over. */
static const char *option_value(Option option, char ***word) {
    const char *equals = strchr(**word, '=');
    bool is_switch = option == UNFUSED || option == PROFILE || option == JSON;
    if (is_switch && equals) fail(EXIT_USAGE, "%s takes no value", option_names[option]);
    if (is_switch) return "";
    const char *value = equals ? equals + 1 : *++*word;
    if (!value || !*value) fail(EXIT_USAGE, "%s needs a value", option_names[option]);
    return value;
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
    for (bool ended = false; *word; word++) {
        if (!ended && strcmp(*word, "--") == 0) {
            ended = true;
        } else if (!ended && is_option(*word)) {
            Option option = find_option(*word);
            values[option] = option_value(option, &word);
            if (option == OUTPUT) options->outputs.items[options->outputs.count++] = values[option];
            if (option == LOAD) options->plugins.items[options->plugins.count++] = values[option];
        } else if (command) {
            options->operands.items[options->operands.count++] = *word;
        } else {
            command = find_command(*word);
        }
    }
    if (!command) fail(EXIT_USAGE, "expected a command");
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (values[option] && !(command->options >> option & 1))
            fail(EXIT_USAGE, "'arr %s' does not take %s", command->name, option_names[option]);
    options->device = values[DEVICE], options->entry = values[ENTRY];
    options->arch = values[ARCH], options->emit = values[EMIT];
    options->unfused = values[UNFUSED], options->profile = values[PROFILE], options->json = values[JSON];
    if (values[MEMORY]) options->memory = parse_size(values[MEMORY]);
    return command;
}

int main(int argc, char **argv) {
    const char *operands[argc + 1], *outputs[argc + 1], *plugins[argc + 1];
    Options options = {.operands.items = operands, .outputs.items = outputs, .plugins.items = plugins};
    const Command *command = parse(argv + (argc > 0), &options);
    if (command->operand && !options.operands.count)
        fail(EXIT_USAGE, "'arr %s' needs %s", command->name, command->operand);
    return flushed(command->run(&options));
}
