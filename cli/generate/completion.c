/* Scripts with which bash and fish complete commands, flags, choices and file names. */
#include "generate.h"

#include <string.h>

#include "flags.h"

/* What may follow a flag. */
typedef enum sequel {
    NOTHING,
    A_FILE,
    A_CHOICE,
    FREE_TEXT
} sequel;

static sequel sequel_of(const flag *described)
{
    if (described->values[0] == '\0')
        return NOTHING;
    if (described->takes_table || text_has_word("FILE MODEL", described->values))
        return A_FILE;
    return strchr(described->values, '|') != NULL ? A_CHOICE : FREE_TEXT;
}

/* "sgd adam", or empty for a flag without choices. */
static const char *choices_of(const flag *described, char choices[PHRASE_SIZE])
{
    choices[0] = '\0';
    if (sequel_of(described) == A_CHOICE)
        text_append(choices, PHRASE_SIZE, "%s", described->values);
    text_replace(choices, '|', ' ');
    choices[strcspn(choices, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] = '\0'; /* a last one such as LETTERS */
    return choices;
}

static void print_command_names(void)
{
    for (size_t i = 0; i < command_count; i++)
        printf("%s%s", i > 0 ? " " : "", commands[i].name);
}

/* ---- bash ------------------------------------------------------------------------------------ */

/* Each of these prints the arms of a `case` in the script below. */
static void print_bash_flags(void)
{
    for (const command *chosen = commands; chosen < commands + command_count; chosen++) {
        printf("    %s) flags='", chosen->name);
        for (size_t i = 0; i < flag_count(); i++)
            if (flag_suits(flag_at(i), chosen))
                printf("%s ", flag_at(i)->name);
        printf("' ;;\n");
    }
}

static void print_bash_values(void)
{
    char choices[PHRASE_SIZE];

    for (size_t i = 0; i < flag_count(); i++) {
        const flag *described = flag_at(i);

        if (sequel_of(described) == NOTHING || sequel_of(described) == A_FILE)
            continue;
        printf("    %s", described->name);
        if (described->letter != NULL)
            printf("|%s", described->letter);
        printf(") words='%s' ;;\n", choices_of(described, choices));
    }
}

void print_bash_completion(void)
{
    printf("# bash completion for gibbsite. Its build writes this file.\n"
           "_gibbsite() {\n"
           "    local word=$2 before=$3 flags='' words commands='");
    print_command_names();
    printf("'\n\n"
           "    # bash splits --flag=value into three words.\n"
           "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n\n"
           "    case ${COMP_WORDS[1]} in\n");
    print_bash_flags();
    printf("    esac\n\n"
           "    case $before in\n");
    print_bash_values();
    printf("    *)\n"
           "        if ((COMP_CWORD == 1)); then\n"
           "            words=\"$commands help --help --version\"\n"
           "        elif [[ ${COMP_WORDS[1]} == help ]]; then\n"
           "            words=$commands\n"
           "        elif [[ $word == -* ]]; then\n"
           "            words=$flags\n"
           "        else\n"
           "            return # bash offers files\n"
           "        fi\n"
           "        ;;\n"
           "    esac\n\n"
           "    compopt +o default 2>/dev/null\n"
           "    read -r -d '' -a COMPREPLY < <(compgen -W \"$words\" -- \"$word\") || true\n"
           "}\n"
           "complete -o default -F _gibbsite gibbsite gibbsite-mpi\n");
}

/* ---- fish ------------------------------------------------------------------------------------ */

/* The first sentence of a text, as the description that ends a line. */
static void print_fish_description(const char *text)
{
    const char *end = strstr(text, ". ");

    printf(" -d '");
    for (; *text != '\0' && text != end && strcmp(text, ".") != 0; text++)
        printf(*text == '\'' || *text == '\\' ? "\\%c" : "%c", *text);
    printf("'\n");
}

static void print_fish_flag(const flag *described, const command *chosen)
{
    char choices[PHRASE_SIZE];
    flag_entry entry;

    printf("complete -c gibbsite -n '__gibbsite_runs %s' -l %s", chosen->name,
           described->name + strlen("--"));
    if (described->letter != NULL)
        printf(" -s %s", described->letter + strlen("-"));
    if (sequel_of(described) == A_FILE)
        printf(" -r");
    else if (sequel_of(described) != NOTHING)
        printf(" -x -a '%s'", choices_of(described, choices));

    flag_describe(described, chosen, &entry);
    print_fish_description(entry.text);
}

void print_fish_completion(void)
{
    printf("# fish completion for gibbsite. Its build writes this file.\n"
           "function __gibbsite_runs\n"
           "    set -l words (commandline -opc)\n"
           "    test \"$words[2]\" = \"$argv[1]\"\n"
           "end\n"
           "complete -c gibbsite -n '__gibbsite_runs' -f -a help\n");

    for (const command *chosen = commands; chosen < commands + command_count; chosen++) {
        printf("\ncomplete -c gibbsite -n '__gibbsite_runs; or __gibbsite_runs help' -f -a %s",
               chosen->name);
        print_fish_description(chosen->summary);
        for (size_t i = 0; i < flag_count(); i++)
            if (flag_suits(flag_at(i), chosen))
                print_fish_flag(flag_at(i), chosen);
    }
}
