/* The table of commands, which feeds the parser, the help, the man page and the shells' completion.
 */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include <jansson.h>

#include "gibbsite.h"

enum {
    MAX_OPERANDS = 2
};

struct job;

/* A word that follows the command's name. What it names is loaded before the command runs. */
typedef struct operand_kind {
    const char *placeholder;
    bool may_be_model, may_be_table;
    bool is_optional; /* only the last can be */
} operand_kind;

/* What -o names. */
typedef struct output_kind {
    const char *placeholder;
    const char *help;
    const char *fallback; /* where -o may be left out */
    bool may_be_table;    /* so it takes the flags for writing one */
    bool is_model;
    bool may_be_stream; /* "-" is standard output */
    gbs_status (*check)(const char *path, const gbs_options *options);
} output_kind;

typedef struct command {
    const char *name;
    const operand_kind *operands[MAX_OPERANDS];
    const output_kind *output;

    /* One of the two: the library's call that turns a model and data into the output table, or
     * else the command's own steps. */
    gbs_status (*derive)(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                         gbs_table **table, gbs_report **report);
    gbs_status (*run)(struct job *task);
    void (*print)(json_t *results);           /* a layout for people, in place of the usual one */
    void (*epilogue)(const struct job *task); /* words for people, under the results */

    bool is_shared;    /* among ranks; otherwise the first runs it alone */
    bool copies_cells; /* so numbers keep the input's spelling, and the output may replace it */

    const char *summary;
    const char *description;
    const char *example;    /* what follows "gibbsite NAME" */
    const char *main_flags; /* the keys of those that a long help shows first, or NULL */
} command;

extern const command commands[];
extern const size_t command_count;

/* Finds a command, or fails with the name of a near one. */
gbs_status command_find(const char *name, const command **found);

size_t command_operand_count(const command *chosen);

/* Adds "gibbsite score MODEL DATA -o OUT" to `text`. */
void command_append_usage(const command *chosen, char *text, size_t size);

#endif
