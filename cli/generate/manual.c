/* The man page. */
#include "generate.h"

#include "help.h"

typedef struct definition {
    const char *term, *text;
} definition;

static const char on_output[] =
    "Results go to standard output. Progress, notices, warnings and errors go to standard error. "
    "Log-probabilities are in nats a row. An existing file is replaced only with --force, and "
    "always atomically. The same version, data, flags and seed give the same bytes at any number "
    "of threads.";

static const definition statuses[] = {
    {"0", "Done."},
    {"1", "Failed. One line gives the place, the cause and the remedy."},
    {"2", "Wrong usage."},
    {"130", "Interrupted by SIGINT, SIGTERM or SIGHUP. Training leaves a checkpoint for --resume."},
};

static const definition variables[] = {
    {"NO_COLOR", "Turns colour off, unless it is empty."},
    {"OMP_NUM_THREADS", "The number of threads, where --threads is not given."},
    {"OMP_THREAD_LIMIT", "The most threads that it starts."},
    {"GIBBSITE_PYTHON", "The interpreter whose pyarrow reads and writes Parquet."},
    {"GIBBSITE_KERNELS", "Asks for the kernels of another instruction set, such as portable. "
                         "gibbsite --version names those in use."},
};

/* One line of text under a macro, with nothing in it that roff would act on. */
static void print_text(const char *macro, const char *text)
{
    printf("%s\\&", macro);
    for (; *text != '\0'; text++) {
        if (*text == '-')
            printf("\\-");
        else if (*text == '\\')
            printf("\\e");
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_definition(const char *term, const char *text)
{
    print_text(".TP\n.B ", term);
    print_text("", text);
}

static void print_definitions(const char *title, const definition *list, size_t count)
{
    print_text(".SH ", title);
    for (size_t i = 0; i < count; i++)
        print_definition(list[i].term, list[i].text);
}

static void print_command(const command *chosen)
{
    char usage[PHRASE_SIZE] = "";
    char example[PHRASE_SIZE] = "";

    command_append_usage(chosen, usage, sizeof usage);
    text_append(example, sizeof example, "gibbsite %s %s", chosen->name, chosen->example);

    print_text(".SS ", usage);
    print_text("", chosen->description);
    print_text(".IP\n.EX\n", example);
    printf(".EE\n");
    if (chosen->output != NULL)
        print_definition(chosen->output->placeholder, chosen->output->help);
}

static void print_flags(void)
{
    for (size_t i = 0; i < flag_count(); i++) {
        flag_entry entry;

        if (opens_section(i))
            print_text(".SS ", flag_at(i)->section);
        flag_describe(flag_at(i), NULL, &entry);
        text_append(entry.text, sizeof entry.text, " For ");
        append_takers(flag_at(i), entry.text, sizeof entry.text);
        text_append(entry.text, sizeof entry.text, ".");
        print_definition(entry.heading, entry.text);
    }
}

static void print_opening(void)
{
    printf(".nr HY 0\n"); /* a flag must not break across lines */
    printf(".TH GIBBSITE 1 \"\" \"gibbsite %s\" \"User Commands\"\n.ad l\n", gbs_version());
    printf(".SH NAME\ngibbsite \\- %s\n", help_purpose);
    printf(".SH SYNOPSIS\n.B gibbsite\n.I COMMAND\n.RI [ ARGUMENTS ]\n.RI [ FLAGS ]\n");
    print_text(".SH DESCRIPTION\n", help_on_data);
    print_text(".PP\n", on_output);
}

void print_manual(void)
{
    print_opening();
    printf(".SH COMMANDS\n");
    for (size_t i = 0; i < command_count; i++)
        print_command(&commands[i]);
    printf(".SH OPTIONS\n");
    print_flags();
    print_definitions("EXIT STATUS", statuses, COUNT_OF(statuses));
    print_definitions("ENVIRONMENT", variables, COUNT_OF(variables));
}
