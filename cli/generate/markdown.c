/* The manual's page of commands and flags, docs/commands.md. */
#include "generate.h"

#include "help.h"

/* Text in which nothing ends a table's cell, opens a tag or starts an emphasis. */
static void print_text(const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '<')
            printf("&lt;");
        else if (*text == '|' || *text == '*')
            printf("\\%c", *text);
        else
            putchar(*text);
    }
}

static void print_command(const command *chosen)
{
    char usage[PHRASE_SIZE] = "";

    command_append_usage(chosen, usage, sizeof usage);
    printf("| `%s` | ", usage);
    print_text(chosen->description);
    printf(" |\n");
}

static void print_flag(const flag *described)
{
    char takers[PHRASE_SIZE] = "";
    flag_entry entry;

    flag_describe(described, NULL, &entry);
    append_takers(described, takers, sizeof takers);
    printf("| `");
    for (const char *at = entry.heading; *at != '\0'; at++)
        printf(*at == '|' ? "`, `" : "%c", *at);
    printf("` | ");
    print_text(entry.text);
    printf(" | %s |\n", takers);
}

void print_markdown(void)
{
    printf(
        "<!-- The build writes this page as commands.md, from cli/commands.c and "
        "src/api/option_table.c. -->\n"
        "# Commands and flags\n\n"
        "`gibbsite help COMMAND` and `man gibbsite` have the same text. An option of C or Python "
        "has its flag's name,\nas `batch_size` for `--batch-size`. [Results](results.md) "
        "gives the outputs and the JSON keys.\n\n");
    print_text(help_on_data);

    printf("\n\n## Commands\n\n| Command | Job |\n|---|---|\n");
    for (size_t i = 0; i < command_count; i++)
        print_command(&commands[i]);

    for (size_t i = 0; i < flag_count(); i++) {
        if (opens_section(i))
            printf("\n## %s\n\n| Flag | Meaning | For |\n|---|---|---|\n", flag_at(i)->section);
        print_flag(flag_at(i));
    }
}
