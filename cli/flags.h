/* Flags: the library's options as the command spells them, and a few of the command's own. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "commands.h"
#include "print/text.h"

enum {
    MAX_FLAGS = 256,
    FLAG_NAME_SIZE = 48
};

typedef struct flag {
    const char *key;    /* "batch_size" */
    const char *letter; /* "-o", or NULL */
    const char *values; /* "N" or "sgd|adam"; empty where it takes none */
    const char *initial;
    const char *jobs;
    const char *help;
    const char *section; /* the title of its topic */
    bool repeats;
    bool takes_table;          /* so its value may name a file of data */
    bool is_option;            /* the library's, rather than the command's */
    char name[FLAG_NAME_SIZE]; /* "--batch-size" */
} flag;

/* The flags of one section lie together. */
size_t flag_count(void);
const flag *flag_at(size_t index);

bool flag_suits(const flag *described, const command *chosen);

/* The commands that take a flag, as "eval, score". */
void flag_list_takers(const flag *described, char takers[PHRASE_SIZE]);

/* The number of the flag that `chosen` knows as `spelling`. A failure says what may be meant. */
gbs_status flag_find(const command *chosen, const char *spelling, size_t *index);

/* A flag's entry in the help: "-n, --count N", and its sentences with the default. */
typedef struct flag_entry {
    char heading[PHRASE_SIZE];
    char text[TEXT_SIZE];
} flag_entry;

/* `chosen` may be NULL. */
void flag_describe(const flag *described, const command *chosen, flag_entry *entry);

#endif
