/* The help, and the passages that it shares with the man page. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include "commands.h"

extern const char help_purpose[];
extern const char help_on_data[];

void help_print_overview(FILE *stream);
void help_print_command(const command *chosen);

#endif
