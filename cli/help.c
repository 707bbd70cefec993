/* Lays out the tables of commands and flags as --help. */
#include "help.h"

#include "flags.h"

enum {
    SUMMARY_COLUMN = 13,
    FLAG_HELP_COLUMN = 26,
    GAP = 2
};

const char help_purpose[] = "train, evaluate and sample Boltzmann machines";

const char help_on_data[] =
    "DATA is a file of delimited text, Parquet, .npy, IDX, PNG, JPEG, Matrix Market, libsvm or "
    "aligned "
    "sequences, gzipped or not. Its format is recognised by its content. It may also be a folder "
    "of pictures, whose subfolders are classes. For a word model it is "
    "text, with one sentence a line. A lone - is standard input, and builtin:digits, "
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

static void print_flags(const command *chosen, flag_group group)
{
    bool titled = false;
    flag_entry entry;

    for (size_t i = 0; i < flag_count(); i++) {
        if (flag_group_in(flag_at(i), chosen) != group)
            continue;
        if (!titled)
            printf("\n%s:\n", flag_group_title(group));
        titled = true;
        flag_describe(flag_at(i), chosen, &entry);
        print_entry(stdout, entry.heading, entry.text, FLAG_HELP_COLUMN);
    }
}

void help_print_command(const command *chosen)
{
    char usage[PHRASE_SIZE] = "";

    command_append_usage(chosen, usage, sizeof usage);
    printf("Usage: %s [FLAGS]\n\n", usage);
    text_print_wrapped(stdout, chosen->description, 0);
    printf("\nExample:\n  gibbsite %s %s\n", chosen->name, chosen->example);
    for (flag_group group = GROUP_OWN; group < GROUP_NONE; group++)
        print_flags(chosen, group);
}
