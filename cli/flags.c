/* Lists the flags, and knows which command takes which. */
#include "flags.h"

#include <string.h>

#include "print/console.h"

// clang-format off
static const flag first_flags[] = {
    {"output", "-o", "FILE", "", "", "What to write. The extension picks the format.", "Output"},
    {"count", "-n", "N", "100", "sample", "The number of rows to draw.", "Output"},
};

static const flag last_flags[] = {
    {"json", NULL, "", "", "all", "Print the results as one JSON object.", "Running"},
    {"quiet", "-q", "", "", "all", "Show no progress and no notices. Warnings are still shown.",
     "Running"},
    {"help", "-h", "", "", "all", "Show the command's flags, and an example.", "Running"},
};
// clang-format on

static flag flags[MAX_FLAGS];
static size_t listed;

static void add(flag added)
{
    text_append(added.name, sizeof added.name, "--%s", added.key);
    text_replace(added.name, '_', '-');
    if (listed < MAX_FLAGS)
        flags[listed++] = added;
}

static flag option_as_flag(size_t index)
{
    const char *type = gbs_option_describe(index, GBS_OPTION_TYPE);

    return (flag){.key = gbs_option_describe(index, GBS_OPTION_NAME),
                  .values = gbs_option_describe(index, GBS_OPTION_VALUES),
                  .initial = gbs_option_describe(index, GBS_OPTION_DEFAULT),
                  .jobs = gbs_option_describe(index, GBS_OPTION_JOBS),
                  .help = gbs_option_describe(index, GBS_OPTION_HELP),
                  .section = gbs_option_describe(index, GBS_OPTION_SECTION),
                  .repeats = strcmp(type, "list") == 0,
                  .takes_table = strcmp(type, "table") == 0,
                  .is_option = true};
}

size_t flag_count(void)
{
    if (listed > 0)
        return listed;

    for (size_t i = 0; i < COUNT_OF(first_flags); i++)
        add(first_flags[i]);
    for (size_t i = 0; gbs_option_describe(i, GBS_OPTION_NAME) != NULL; i++)
        if (gbs_option_describe(i, GBS_OPTION_JOBS)[0] != '\0')
            add(option_as_flag(i));
    for (size_t i = 0; i < COUNT_OF(last_flags); i++)
        add(last_flags[i]);
    return listed;
}

const flag *flag_at(size_t index)
{
    return &flags[index];
}

static bool names_output(const flag *described)
{
    return strcmp(described->key, "output") == 0;
}

static bool reads_table(const command *chosen)
{
    for (size_t i = 0; i < command_operand_count(chosen); i++)
        if (chosen->operands[i]->may_be_table)
            return true;
    return false;
}

bool flag_suits(const flag *described, const command *chosen)
{
    const char *jobs = described->jobs;
    const output_kind *output = chosen->output;

    if (names_output(described))
        return output != NULL;
    return text_has_word(jobs, chosen->name) || text_has_word(jobs, "all") ||
           (text_has_word(jobs, "read") && reads_table(chosen)) ||
           (text_has_word(jobs, "write") && output != NULL && output->may_be_table);
}

static bool is_spelt(const flag *described, const char *spelling)
{
    return strcmp(described->name, spelling) == 0 ||
           (described->letter != NULL && strcmp(described->letter, spelling) == 0);
}

void flag_list_takers(const flag *described, char takers[PHRASE_SIZE])
{
    for (size_t i = 0; i < command_count; i++)
        if (flag_suits(described, &commands[i]))
            text_append(takers, PHRASE_SIZE, "%s%s", takers[0] != '\0' ? ", " : "",
                        commands[i].name);
}

static gbs_status refuse_unknown(const command *chosen, const char *spelling)
{
    const char *names[MAX_FLAGS];
    size_t count = 0;

    for (size_t i = 0; i < flag_count(); i++)
        if (flag_suits(&flags[i], chosen))
            names[count++] = flags[i].name + strlen("--");

    const char *near = gbs_nearest_spelling(spelling + strspn(spelling, "-"), names, count);
    if (near != NULL)
        return FAIL(GBS_ERROR_USAGE, "%s has no flag %s; did you mean --%s?", chosen->name,
                    spelling, near);
    return FAIL(GBS_ERROR_USAGE, "%s has no flag %s; gibbsite %s --help lists its flags",
                chosen->name, spelling, chosen->name);
}

gbs_status flag_find(const command *chosen, const char *spelling, size_t *index)
{
    char takers[PHRASE_SIZE] = "";

    for (*index = 0; *index < flag_count(); ++*index) {
        if (!is_spelt(&flags[*index], spelling))
            continue;
        if (flag_suits(&flags[*index], chosen))
            return GBS_OK;
        flag_list_takers(&flags[*index], takers);
    }

    if (takers[0] == '\0')
        return refuse_unknown(chosen, spelling);
    return FAIL(GBS_ERROR_USAGE, "%s does not take %s; leave it out, as it is for: %s",
                chosen->name, spelling, takers);
}

void flag_describe(const flag *described, const command *chosen, flag_entry *entry)
{
    flag shown = *described;

    if (chosen != NULL && names_output(described)) {
        shown.values = chosen->output->placeholder;
        shown.help = chosen->output->help;
        shown.initial = chosen->output->fallback != NULL ? chosen->output->fallback : "";
    }

    *entry = (flag_entry){0};
    if (shown.letter != NULL)
        text_append(entry->heading, sizeof entry->heading, "%s, ", shown.letter);
    text_append(entry->heading, sizeof entry->heading, "%s", shown.name);
    if (shown.values[0] != '\0')
        text_append(entry->heading, sizeof entry->heading, " %s", shown.values);

    text_append(entry->text, sizeof entry->text, "%s", shown.help);
    if (shown.repeats)
        text_append(entry->text, sizeof entry->text, " Can be repeated.");
    if (shown.values[0] != '\0' && shown.initial[0] != '\0')
        text_append(entry->text, sizeof entry->text, " Default: %s.", shown.initial);
}
