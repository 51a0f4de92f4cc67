/* Ranks for arr_run_across, from MPI. These are in libarr-mpi, so that libarr itself needs no MPI. */
#ifndef ARR_MPI_H
#define ARR_MPI_H

#include <arr/ranks.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All processes of the communicator must call it. They talk on a copy, so the caller's messages are not
 * disturbed, and only from the thread that runs a program. Gives NULL if MPI is not running, or if it or
 * memory fails. */
ARR_API arr_ranks *arr_mpi_ranks(MPI_Comm communicator);

/* Those of MPI_COMM_WORLD, for a caller with no other use for MPI: this starts MPI, and `free` ends it. Gives
 * NULL if MPI has been started before. */
ARR_API arr_ranks *arr_mpi_start(void);

#ifdef __cplusplus
}
#endif

#endif
