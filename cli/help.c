/* Lays out the tables of commands and flags as --help. */
#include "help.h"

#include <string.h>

#include "flags.h"

enum {
    SUMMARY_COLUMN = 13,
    FLAG_HELP_COLUMN = 26,
    GAP = 2
};

const char help_purpose[] = "train, evaluate and sample Boltzmann machines";

const char help_on_data[] =
    "DATA is a file of delimited text, Parquet, .npy, IDX, PNG, JPEG, Matrix Market, libsvm, "
    "VCF or aligned sequences, gzipped or not. Its format is recognised by its content. It may "
    "also "
    "be a folder of pictures, whose subfolders are classes. For a model of words or topics it is "
    "text, with one sentence or document a line. A lone - is standard input, and builtin:digits, "
    "builtin:digit-labels and builtin:bars-and-stripes need no file.";

/* A heading, and its text from `column` on: beside it if there is room, or else beneath. */
static void print_entry(FILE *stream, const char *heading, const char *text, size_t column)
{
    size_t used = (size_t)fprintf(stream, "  %s", heading);

    if (used + GAP > column) {
        fputc('\n', stream);
        used = 0;
    }
    fprintf(stream, "%*s", (int)(column - used), "");
    text_print_wrapped(stream, text, column);
}

void help_print_overview(FILE *stream)
{
    fprintf(stream, "gibbsite: %s\n\n", help_purpose);
    fprintf(stream, "Usage: gibbsite COMMAND [ARGUMENTS] [FLAGS]\n\nCommands:\n");
    for (size_t i = 0; i < command_count; i++)
        print_entry(stream, commands[i].name, commands[i].summary, SUMMARY_COLUMN);

    fputc('\n', stream);
    text_print_wrapped(stream, help_on_data, 0);
    fprintf(stream, "\nExamples:\n"
                    "  gibbsite demo           see it all work, in a few seconds\n"
                    "  gibbsite help train     a command's flags, and an example\n"
                    "  gibbsite --version      the version, and the kernels in use\n");
}

static void print_flag(const flag *described, const command *chosen)
{
    flag_entry entry;

    flag_describe(described, chosen, &entry);
    print_entry(stdout, entry.heading, entry.text, FLAG_HELP_COLUMN);
}

static void print_main_flags(const command *chosen)
{
    printf("\nFlags that most people need:\n");
    for (size_t i = 0; i < flag_count(); i++)
        if (text_has_word(chosen->main_flags, flag_at(i)->key))
            print_flag(flag_at(i), chosen);
}

static void print_other_flags(const command *chosen)
{
    const char *main_flags = chosen->main_flags != NULL ? chosen->main_flags : "";
    const char *section = "";

    for (size_t i = 0; i < flag_count(); i++) {
        const flag *described = flag_at(i);

        if (!flag_suits(described, chosen) || text_has_word(main_flags, described->key))
            continue;
        if (strcmp(described->section, section) != 0)
            printf("\n%s:\n", described->section);
        section = described->section;
        print_flag(described, chosen);
    }
}

void help_print_command(const command *chosen)
{
    char usage[PHRASE_SIZE] = "";

    command_append_usage(chosen, usage, sizeof usage);
    printf("Usage: %s [FLAGS]\n\n", usage);
    text_print_wrapped(stdout, chosen->description, 0);
    printf("\nExample:\n  gibbsite %s %s\n", chosen->name, chosen->example);
    if (chosen->main_flags != NULL)
        print_main_flags(chosen);
    print_other_flags(chosen);
}
