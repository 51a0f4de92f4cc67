/* What the command can do, and the help that says so. */
#include "frontend/cli/usage.h"
#include "frontend/formats/palette.h"

#include <string.h>

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

const Option all_options[OPTION_COUNT] = {
    [OUTPUT] = {"-o", "OUT", "write to a file, or - for standard output; one for each result"},
    [COLORMAP] = {"--colormap", "PALETTE", "spread a matrix's range over the colours of a .png",
                  CHOICES(PALETTE_NAMES), true},
    [RATE] = {"--rate", "HZ", "the frames a second of a .wav (default: an input's, or 44100)"},
    [DEVICE] = {"--device", "DEVICE",
                "auto, cpu, cuda, cuda:N or a list to try (default: $ARR_DEVICE, or auto)"},
    [MEMORY] = {"--memory", "SIZE", "cap the device's memory, as in 512M; sequences run in chunks that fit"},
    [MPI] = {"--mpi", NULL, "under mpirun, share sequences among the ranks"},
    [ENTRY] = {"--entry", "NAME", "the function to use (default: main)"},
    [LOAD] = {"--load", "PLUGIN", "take implementations of foreign functions from a shared library"},
    [ARCH] = {"--arch", "ARCH", "sm_75 to sm_120, or cpu (default: the device's)"},
    [EMIT] = {"--emit", "FORM", "show the graph, the LLVM module or a Graphviz drawing instead",
              CHOICES("ir", "llvm", "dot")},
    [UNFUSED] = {"--unfused", NULL, "store every intermediate array"},
    [PROFILE] = {"--profile", NULL, "show each kernel's time and bandwidth"},
    [JSON] = {"--json", NULL, "give all the properties as JSON"},
};

enum {
    ON_DEVICE = 1 << DEVICE | 1 << LOAD,
    RUNNING = ON_DEVICE | 1 << MEMORY | 1 << UNFUSED,
    SAVING = 1 << OUTPUT | 1 << COLORMAP | 1 << RATE | 1 << PROFILE | 1 << MPI,
    LISTING = RUNNING | 1 << ENTRY | 1 << OUTPUT | 1 << ARCH
};

/* clang-format off */
const Command all_commands[] = {
    {"run", "FILE [ARG | NAME=ARG]...", "run a program",
     command_run, "a file", RUNNING | SAVING | 1 << ENTRY,
     {{"fit.arr", "run main with its defaults"},
      {"fit.arr data.csv steps=100 -o w.npy", "give arguments in order or by name"},
      {"fit.arr 'normal(1, [1000, 8])' --profile", "make up an input, and time each kernel"}}},
    {"eval", "EXPR [NAME=ARG]...", "evaluate an expression",
     command_eval, "an expression", RUNNING | SAVING,
     {{"'mean(x, axis=0)' x=data.csv", "the mean of each column"},
      {"'range(256)[:, None] ^ range(256)' --colormap -o xor.png", "a picture"},
      {"'sin(2 * pi * 440 * range(44100) / 44100)' -o a.wav", "a second of sound"}}},
    {"repl", "[FILE | NAME=ARG]...", "work at a prompt",
     command_repl, NULL, RUNNING,
     {{"", "start with nothing defined; :help says more"},
      {"fit.arr x=data.csv", "start with a program's functions and a table"}}},
    {"bench", "FILE [ARG]...", "time a program",
     command_bench, "a file", RUNNING | 1 << ENTRY,
     {{"fit.arr 'normal(1, [1000, 8])'", "the first call, and the median of the rest"}}},
    {"explain", "FILE [ARG]...", "show a program's kernels, and what each one fused",
     command_explain, "a file", LISTING | 1 << EMIT,
     {{"fit.arr", "the kernels for large arrays"},
      {"fit.arr data.csv --arch sm_90", "those for this input on an H100"},
      {"fit.arr --emit dot -o fit.dot", "a drawing, for dot -Tsvg"}}},
    {"ptx", "FILE [ARG]...", "print a program's PTX; needs no GPU",
     command_ptx, "a file", LISTING,
     {{"fit.arr --arch sm_80 -o fit.ptx", "for an A100"}}},
    {"check", "FILE [ARG]...", "look for errors without running",
     command_check, "a file", ON_DEVICE | 1 << ENTRY,
     {{"fit.arr", "prints nothing if all is well"},
      {"fit.arr data.csv", "check an argument too"}}},
    {"test", "FILE...", "run the '# test:' comments",
     command_test, "a file", RUNNING | 1 << ENTRY | 1 << MPI,
     {{"fit.arr", "every test in the file"},
      {"fit.arr --entry main --device cpu", "those of one function, on the CPU"}}},
    {"build", "FILE [FUNCTION: ARG...]...", "compile the typed functions to a C library and its header",
     command_build, "a file", 1 << DEVICE | 1 << ENTRY | 1 << OUTPUT | 1 << ARCH,
     {{"fit.arr -o libfit.so", "for any size; also writes fit.h"},
      {"fit.arr main: data.csv 100 -o libfit.so", "and tuned for arguments like these"}}},
    {"devices", "[NEED=N]...", "list the devices, or describe the best that meets the needs",
     command_devices, NULL, 1 << DEVICE | 1 << JSON,
     {{"", "all of them"},
      {"memory=1e9 --json", "the best with a gigabyte or more"}}},
    {0},
};
/* clang-format on */

const char ARGUMENTS_HELP[] =
    "An ARG is an expression, such as 3, '[[1, 2], [3, 4]]' or 'normal(1, [4096])', or a file:\n"
    "an array (.npy), a table (.csv, .tsv), a picture (.png), a sound (.wav), or raw elements\n"
    "(.bin, or - for standard input; n=1024 gives one of their sizes). '--' ends the options.\n";

const char STATUS_HELP[] =
    "The exit status is 0; 1 for an error in the program, its input or the device; 2 for wrong usage.\n";

/* ---- Help */

/* The second column starts `indent` characters in, of which `used` have been printed. */
static void print_beside(int used, int indent, const char *text) {
    printf("%*s%s\n", used < indent ? indent - used : 2, "", text);
}

static void print_option(const Option *option) {
    int used = printf("  %s", option->name);
    if (option->value) used += printf(option->optional ? "[=%s]" : " %s", option->value);
    print_beside(used, 24, option->help);
    if (!option->choices) return;
    printf("%24s(", "");
    for (const char *const *choice = option->choices; *choice; choice++)
        printf(choice[1] ? "%s, " : "%s)\n", *choice);
}

static void print_example(const Command *command, const Example *example) {
    printf("  # %s\n  arr %s%s%s\n", example->purpose, command->name, *example->words ? " " : "",
           example->words);
}

static void print_overview(void) {
    puts("usage: arr COMMAND [OPTION]...\n");
    for (const Command *command = all_commands; command->name; command++)
        print_beside(printf("  arr %s %s", command->name, command->operands), 41, command->help);
    printf("\n%s\nExamples:\n", ARGUMENTS_HELP);
    print_example(&all_commands[0], &all_commands[0].examples[1]);
    for (int i = 0; i < 2; i++) print_example(&all_commands[1], &all_commands[1].examples[i]);
    printf(
        "\n'arr COMMAND --help' gives a command's options and examples, and 'arr --version' the version.\n%s",
        STATUS_HELP);
}

void print_help(const Command *command) {
    if (!command) {
        print_overview();
        return;
    }
    printf("usage: arr %s [OPTION]... %s\n%s\n\n", command->name, command->operands, command->help);
    if (strstr(command->operands, "ARG")) printf("%s\n", ARGUMENTS_HELP);
    puts("Options:");
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command->options >> id & 1) print_option(&all_options[id]);
    puts("\nExamples:");
    for (int i = 0; i < MOST_EXAMPLES && command->examples[i].words; i++)
        print_example(command, &command->examples[i]);
}
