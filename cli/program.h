/* The whole command, for the main function of one process or of each of several. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include "gibbsite.h"

enum {
    EXIT_USAGE = 2
};

/* The processes that run the command together. Only the first prints and writes. */
typedef struct team {
    size_t rank, count;
    gbs_reduce_fn reduce;
} team;

/* `words` is main's. A failure is left for console_print_error(). */
gbs_status program_run(char *const *words, const team *ranks);

int program_exit_status(gbs_status failure);

#endif
