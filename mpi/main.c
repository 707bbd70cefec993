/* gibbsite-mpi: the same command, for mpirun.
 *
 * Before each sum, and once at their end, the ranks agree on whether any has failed. So a rank that
 * fails never leaves the others waiting, and only the first that failed says why. */
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>

#include "console.h"
#include "program.h"

enum {
    MOST_AT_ONCE = 1 << 26 /* numbers; MPI counts them in an int, and some builds their bytes too */
};

static int first_failed = INT_MAX;

static void agree(int failed_rank)
{
    if (first_failed == INT_MAX)
        MPI_Allreduce(&failed_rank, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
}

static bool reduce(void *user, void *numbers, size_t count, bool doubles)
{
    const size_t size = doubles ? sizeof(double) : sizeof(float);

    (void)user;
    agree(INT_MAX);
    for (size_t done = 0; first_failed == INT_MAX && done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, (char *)numbers + done * size,
                      count - done < MOST_AT_ONCE ? (int)(count - done) : MOST_AT_ONCE,
                      doubles ? MPI_DOUBLE : MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    return first_failed == INT_MAX;
}

int main(int count, char **words)
{
    int provided = 0;
    int rank = 0;
    int ranks = 1;

    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const gbs_status status = program_run(words, &(team){(size_t)rank, (size_t)ranks, reduce});

    agree(status != GBS_OK ? rank : INT_MAX);
    if (first_failed == rank)
        console_print_error();
    MPI_Finalize();
    return first_failed == rank ? program_exit_status(status) : EXIT_SUCCESS;
}
