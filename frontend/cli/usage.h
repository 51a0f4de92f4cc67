/* The commands and their options, as tables. Parsing and help both come from them. */
#pragma once

#include "frontend/cli/cli.h"

typedef enum OptionId {
    OUTPUT,
    COLORMAP,
    RATE,
    DEVICE,
    MEMORY,
    MPI,
    ENTRY,
    LOAD,
    ARCH,
    EMIT,
    UNFUSED,
    PROFILE,
    JSON,
    OPTION_COUNT
} OptionId;

typedef struct Option {
    const char *name;
    const char *value; /* what it stands for, such as "SIZE"; NULL for a switch */
    const char *help;
    const char *const *choices; /* NULL, or all its values up to a NULL */
    bool optional;              /* with no `=`, it has the first choice */
} Option;

enum { MOST_EXAMPLES = 4 };

typedef struct Example {
    const char *words, *purpose; /* the words follow "arr COMMAND" */
} Example;

typedef struct Command {
    const char *name, *operands, *help;
    int (*run)(const Options *);
    const char *needs; /* what the first operand is; NULL if it needs none */
    int options;       /* a mask of (1 << OptionId) */
    Example examples[MOST_EXAMPLES];
} Command;

extern const Option all_options[OPTION_COUNT];
extern const Command all_commands[]; /* up to one with no name */
extern const char ARGUMENTS_HELP[], STATUS_HELP[];

void print_help(const Command *command); /* or the overview, for NULL */
