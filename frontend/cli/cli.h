/* The `arr` command. It is a client of the public API like any other. */
#pragma once

#include "frontend/formats/format.h"
#include "frontend/formats/npy.h"
#include "frontend/formats/output.h"

#include <arr/arr.h>

/* The GPU to compile for where none is named or present. */
#define USUAL_ARCH "sm_90"

enum { EXIT_ERROR = 1, EXIT_USAGE = 2 };

typedef struct Words {
    int count;
    const char **items;
} Words;

typedef struct Options {
    const char *device, *entry, *arch, *emit, *colormap; /* NULL if not given */
    bool unfused, profile, json, mpi;
    size_t memory; /* 0 if not given */
    int rate;      /* likewise */
    Words operands, outputs, plugins;
} Options;

/* ---- Commands. Each gives the exit status. */

int command_run(const Options *options);
int command_eval(const Options *options);
int command_bench(const Options *options);
int command_ptx(const Options *options);
int command_explain(const Options *options);
int command_check(const Options *options);
int command_build(const Options *options);
int command_repl(const Options *options);
int command_test(const Options *options);
int command_devices(const Options *options);

arr_context *inspecting_context(const Options *options); /* for a command that runs nothing */

/* To standard error, since results go to standard output. */
void print_profile(const arr_profile *profile, const arr_device_info *device);

/* ---- support.c. What cannot go on says why and exits. */

[[noreturn]] void fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* With an error as arr_error words it; or with the context's last. */
[[noreturn]] void fail_with(const char *text);
[[noreturn]] void fail_on(const arr_context *context);

void print_error(const char *text); /* the same, but goes on */

void *allocate(size_t count, size_t size); /* zeroed */
double now_ms(void);
arr_context *open_context(const char *device);
arr_context *open_chosen_context(const Options *options); /* on its device, with its plug-ins */
void open_output(Output *output, const char *path);
void close_output(Output *output, const char *path);
void free_arrays(arr_array **arrays, int count); /* and sets them to NULL */

/* Copies the array to host memory, for the caller to free. The data is NULL if the device failed. */
Tensor read_tensor(const arr_array *array);
bool print_array(const arr_array *array); /* false if the device failed */

/* ---- call.c: a program and the arguments that the command line gives it */

typedef struct Call {
    arr_context *context;
    arr_module *module;
    arr_program *program;
    bool repeats;  /* it is run many times, so no argument can be a source */
    bool resident; /* copy files to the device now, rather than in each run */
    size_t memory; /* the budget, or else the device's */
    int count;
    arr_array **arguments; /* NULL where none was given */
    Npy *files;
    struct Conversion *conversions; /* a list */
    bool reads_input;
    int rate; /* of the sounds among the arguments: 0 if there are none, -1 if they differ */
} Call;

/* The length of NAME if the word is NAME=ARG, else 0. */
int argument_name_size(const char *word);

/* The name's extension with its dot, if it is all letters, else NULL. No expression ends like that. */
const char *file_extension(const char *word);
bool has_extension(const char *word, const char *extension); /* in any case */

/* Reads the file that is the first operand; compiles its entry function, reading it first if need be. */
void call_read(Call *call, const Options *options);
void call_compile(Call *call, const Options *options);

/* Takes the other operands as the program's arguments. */
void call_bind(Call *call, const Options *options);
void call_free(Call *call);

/* ---- ranks.c. Without --mpi, the command is the first rank and has no company. */

void join_ranks(void);      /* from now on, only the first has a standard output */
arr_ranks *all_ranks(void); /* or NULL */
bool has_company(void);
bool is_first_rank(void);
void meet_ranks(void); /* ends the command if another has failed */
void share_from_first_rank(void *data, size_t bytes);
void leave_ranks(void);

/* Ends all the ranks. `text` is worded as by arr_error, and is shown once. */
[[noreturn]] void end_with(int status, const char *text);

/* ---- raw.c */

bool is_standard(const char *word); /* "-", for standard input or output */
bool is_raw(const char *word);      /* a .bin file, or "-" */

/* Sizes come from the NAME=ARG among `words`, and from the arguments so far. NULL has its reason in the
 * context. */
arr_array *load_raw(Call *call, Words words, int index, const char *path);

/* ---- sinks.c */

typedef struct Encoding {
    const struct Format *format;
    const Palette *palette;
    int rate;
    FILE *gatherer; /* of the elements, unless they are written as they come */
    char *gathered;
    size_t bytes;
} Encoding;

typedef struct Destination {
    const char *path;
    char *draft; /* a copy of the output's, that a signal handler can rely on */
    Output output;
    Tensor tensor;
    int header_size;
    size_t element_size; /* in the file */
    Encoding encoding;   /* of a table, a picture or a sound */
} Destination;

void note_shape(Destination *to, arr_type type, int rank, const int64_t *shape);
void end_cleanly(void); /* from now on, failing or being stopped leaves no draft */
void check_destinations(const Options *options);
Destination *open_destinations(const Options *options, const Call *call, arr_sink *sinks);
void close_destinations(Destination *all);

/* ---- files.c: tables, pictures and sounds */

#define FORMAT_LIST ".npy, .csv, .tsv, .txt, .dat, .png or .wav"

const struct Format *find_format(const char *path); /* or NULL */
bool is_known_file(const char *path);               /* has one of those, or is a .npy file */

typedef struct Complaint {
    char text[4096]; /* worded as by arr_error */
} Complaint;

/* Close the file either way. `rate` is as in a Call. */
bool open_file(Npy *file, const char *path, const arr_parameter *parameter, int *rate, Complaint *complaint);
bool save_file(const char *path, const Tensor *tensor, const char *colormap, int rate, Complaint *complaint);

void check_encodings(const Options *options);
arr_sink encoding_sink(Destination *to, const Options *options, const Call *call);

/* ---- progress.c */

typedef struct Progress {
    double pass_start, heard, next_drawing;
    int64_t done;
    bool drawn;
} Progress;

void progress_start(Progress *progress, arr_context *context);
void progress_stop(const Progress *progress, arr_context *context);
