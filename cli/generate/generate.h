/* What the build makes from the tables of commands and flags. Each goes to standard output. */
#ifndef CLI_GENERATE_H
#define CLI_GENERATE_H

#include "flags.h"

bool opens_section(size_t flag_index);

/* Adds who takes a flag: a list of commands, or words for a long one. */
void append_takers(const flag *described, char *text, size_t size);

void print_manual(void);
void print_markdown(void);
void print_bash_completion(void);
void print_fish_completion(void);

#endif
