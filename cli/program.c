/* Finds what is asked for, and turns the outcome into an exit status. */
#include "program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "help.h"
#include "interrupt.h"
#include "job.h"
#include "print/console.h"

static const char help_words[] = "help --help -h";
static const char version_words[] = "version --version -V";

static gbs_status show_help(const char *topic)
{
    const command *chosen = NULL;

    if (topic == NULL || text_has_word(help_words, topic)) {
        help_print_overview(stdout);
        return GBS_OK;
    }
    TRY(command_find(topic, &chosen));
    help_print_command(chosen);
    return GBS_OK;
}

static bool is_standard_input(const char *path)
{
    return path != NULL && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0);
}

static gbs_status check_shared_inputs(const request *asked)
{
    bool reads_it = false;

    for (size_t i = 0; i < asked->operand_count; i++)
        reads_it |= is_standard_input(asked->operands[i]);
    for (size_t i = 0; i < flag_count(); i++)
        reads_it |= flag_at(i)->takes_table && is_standard_input(asked->values[i]);
    if (reads_it)
        return FAIL(GBS_ERROR_USAGE, "standard input reaches only the first rank, and every rank "
                                     "must read the data; give a file that all of them can open");
    return GBS_OK;
}

static gbs_status run_command(request *asked, char *const *words, const team *ranks)
{
    TRY(command_find(words[0], &asked->chosen));
    TRY(gbs_options_create(&asked->options));
    TRY(request_parse(asked, words + 1));
    if (asked->follows && (!asked->chosen->is_shared || request_is_on(asked, "help")))
        return GBS_OK;
    if (asked->chosen->is_shared && ranks->count > 1 && !request_is_on(asked, "help"))
        TRY(check_shared_inputs(asked));
    if (asked->chosen->is_shared)
        TRY(gbs_options_set_ranks(asked->options, ranks->rank, ranks->count, ranks->reduce, NULL));
    return request_is_on(asked, "help") ? show_help(words[0]) : job_run(asked);
}

static gbs_status dispatch(const char *program, char *const *words, const team *ranks)
{
    if (ranks->rank > 0 &&
        (text_has_word(help_words, words[0]) || text_has_word(version_words, words[0])))
        return GBS_OK;
    if (text_has_word(help_words, words[0]))
        return show_help(words[1]);
    if (text_has_word(version_words, words[0])) {
        printf("gibbsite %s (%s kernels)\n", gbs_version(), gbs_kernels_name());
        for (size_t i = 0; gbs_device_name(i) != NULL; i++)
            printf("device %s\n", gbs_device_name(i));
        return GBS_OK;
    }

    request asked = {program, .has_peers = ranks->count > 1, .follows = ranks->rank > 0};
    const gbs_status status = run_command(&asked, words, ranks);

    gbs_options_destroy(asked.options);
    return status;
}

static gbs_status flush_results(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return GBS_OK;
    return FAIL(GBS_ERROR_FILE, "standard output: cannot be written (%s); send it elsewhere",
                strerror(errno));
}

/* A signal can also end a read or a write, which the library reports as a failed one. */
int program_exit_status(gbs_status failure)
{
    if (failure == GBS_CANCELLED || interrupt_requested())
        return EXIT_INTERRUPTED;
    return failure == GBS_ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

gbs_status program_run(char *const *words, const team *ranks)
{
    if (words[1] == NULL)
        return FAIL(GBS_ERROR_USAGE, "a command is needed; gibbsite --help lists them");
    TRY(dispatch(words[0], words + 1, ranks));
    return flush_results();
}
