/* The gibbsite command: finds what is asked for, and turns the outcome into an exit status. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "help.h"
#include "interrupt.h"
#include "job.h"

enum {
    EXIT_USAGE = 2
};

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

static gbs_status run_command(request *asked, char *const *words)
{
    TRY(command_find(words[0], &asked->chosen));
    TRY(gbs_options_create(&asked->options));
    TRY(request_parse(asked, words + 1));
    return request_is_on(asked, "help") ? show_help(words[0]) : job_run(asked);
}

static gbs_status dispatch(const char *program, char *const *words)
{
    if (text_has_word(help_words, words[0]))
        return show_help(words[1]);
    if (text_has_word(version_words, words[0])) {
        printf("gibbsite %s (%s kernels)\n", gbs_version(), gbs_kernels_name());
        return GBS_OK;
    }

    request asked = {program};
    const gbs_status status = run_command(&asked, words);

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
static int exit_status(gbs_status failure)
{
    if (failure == GBS_CANCELLED || interrupt_requested())
        return EXIT_INTERRUPTED;
    return failure == GBS_ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int count, char **words)
{
    if (count < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }

    gbs_status status = dispatch(words[0], words + 1);

    if (status == GBS_OK)
        status = flush_results();
    if (status == GBS_OK)
        return EXIT_SUCCESS;
    console_print_error();
    return exit_status(status);
}
