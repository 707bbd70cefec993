/* Ctrl-C and SIGTERM. The first asks the work to stop, and a second ends the command at once. */
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include <stdbool.h>

enum {
    EXIT_INTERRUPTED = 130
};

void interrupt_watch(void);
bool interrupt_requested(void);

/* Lets even the first signal end the command, while there is nothing to save or to tidy. */
void interrupt_at_once(bool at_once);

#endif
