/* --mpi: the command as one of several ranks. MPI is loaded only when it is asked for. */
#include "frontend/cli/cli.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static arr_ranks *ranks;

arr_ranks *all_ranks(void) { return ranks; }
bool has_company(void) { return ranks && ranks->count > 1; }
bool is_first_rank(void) { return !ranks || !ranks->rank; }

void join_ranks(void) {
    void *library = dlopen("libarr-mpi.so", RTLD_NOW | RTLD_GLOBAL), /* MPI's own plug-ins need its names */
        *symbol = library ? dlsym(library, "arr_mpi_start") : NULL;
    if (!symbol) fail(EXIT_ERROR, "--mpi needs Open MPI, and arr built with it: %s", dlerror());
    arr_ranks *(*start)(void);
    memcpy((void *)&start, (const void *)&symbol, sizeof start);
    if (!(ranks = start())) fail(EXIT_ERROR, "MPI cannot start");
    if (ranks->rank && !freopen("/dev/null", "w", stdout))
        fail(EXIT_ERROR, "cannot open /dev/null: %s", strerror(errno));
}

/* mpirun stops the others as soon as one has ended badly, which is no news to them. */
static void leave(void) {
    signal(SIGTERM, SIG_IGN);
    ranks->free(ranks);
    ranks = NULL;
}

void end_with(int status, const char *text) {
    bool is_shared = ranks && ranks->failure && strcmp(text, ranks->failure) == 0;
    if (ranks && !is_shared) ranks->meet(ranks, 0, text);
    if (ranks) text = ranks->failure;
    if (is_first_rank()) print_error(text);
    if (ranks) leave();
    exit(status);
}

void meet_ranks(void) {
    if (ranks && !ranks->meet(ranks, 0, NULL)) end_with(EXIT_ERROR, ranks->failure);
}

void share_from_first_rank(void *data, size_t bytes) {
    int64_t starts[ranks->count + 1];
    for (int rank = 0; rank <= ranks->count; rank++) starts[rank] = rank ? (int64_t)bytes : 0;
    meet_ranks();
    if (!ranks->gather(ranks, data, starts)) end_with(EXIT_ERROR, ranks->failure);
}

void leave_ranks(void) {
    meet_ranks();
    if (ranks) leave();
}
