/* The list of targets, an input's options, and the promises that every call must keep. */
#include "fuzz/harness.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "support/files.h"

enum {
    LINE_SIZE = 128,
    MAX_REPORTS = 200 /* of progress, after which the work is cancelled */
};

static const struct {
    const char *name;
    fuzz_fn run;
} targets[] = {
    {"delimited", fuzz_delimited},
    {"arrays", fuzz_arrays},
    {"png", fuzz_png},
    {"sparse", fuzz_sparse},
    {"text", fuzz_text},
    {"folder", fuzz_folder},
    {"alignments", fuzz_alignments},
    {"model", fuzz_model},
    {"peers", fuzz_peers},
    {"jpeg", fuzz_jpeg},
};

/* No option that names a file is among them. */
static const char *const open_options[] = {
    "format",   "tokenize", "header",      "separator",     "decimal", "skip_lines", "missing",
    "alphabet", "shape",    "verbatim",    "visible",       "column",  "label",      "scale",
    "binarize", "model",    "hidden_kind", "hidden_levels", "focus",
};

fuzz_fn fuzz_target(const char *name)
{
    for (size_t at = 0; at < GBS_COUNT_OF(targets); at++)
        if (strcmp(name, targets[at].name) == 0)
            return targets[at].run;
    return NULL;
}

void fuzz_require(bool holds, const char *promise)
{
    if (holds)
        return;
    (void)fprintf(stderr, "broken promise: %s (last message: %s)\n", promise, gbs_last_error());
    __builtin_trap();
}

static bool is_one_line(const char *text)
{
    return text[0] != '\0' && strpbrk(text, "\n\r\033") == NULL;
}

gbs_status fuzz_checked(gbs_status status)
{
    fuzz_require(status == GBS_OK || is_one_line(gbs_last_error()), "a failure has a message");
    return status;
}

const char *fuzz_path(const char *name)
{
    static const char *folder;
    static char path[PATH_MAX];

    if (folder == NULL)
        folder = temp_path("");
    return gbs_format(path, sizeof path, "%s%s", folder, name);
}

const char *fuzz_file(const char *name, fuzz_bytes content)
{
    const char *path = fuzz_path(name);
    FILE *file = fopen(path, "wb");

    fuzz_require(file != NULL && fwrite(content.at, 1, content.size, file) == content.size &&
                     fclose(file) == 0,
                 "a temporary file can be written");
    return path;
}

static void on_notice(void *user, bool is_warning, const char *text)
{
    (void)user, (void)is_warning;
    fuzz_require(is_one_line(text), "a notice is one line");
}

static bool on_progress(void *reports, const char *task, const char *unit, uint64_t done,
                        uint64_t total)
{
    (void)task, (void)unit, (void)done, (void)total;
    return ++*(size_t *)reports < MAX_REPORTS;
}

/* Takes a line "--NAME=VALUE" from the input, if it starts with one. */
static bool take_option(fuzz_bytes *input, gbs_options *options)
{
    const uint8_t *end = memchr(input->at, '\n', gbs_min(input->size, LINE_SIZE));
    char line[LINE_SIZE] = "";

    if (end != NULL)
        memcpy(line, input->at, (size_t)(end - input->at));

    char *value = strchr(line, '=');
    if (strncmp(line, "--", 2) != 0 || value == NULL)
        return false;
    *value++ = '\0';
    for (size_t at = 0; at < GBS_COUNT_OF(open_options); at++)
        if (strcmp(line + 2, open_options[at]) == 0)
            fuzz_checked(gbs_options_set(options, open_options[at], value));
    *input = (fuzz_bytes){end + 1, input->size - (size_t)(end + 1 - input->at)};
    return true;
}

gbs_status fuzz_run(fuzz_fn target, fuzz_bytes input)
{
    gbs_options *options = NULL;
    size_t reports = 0;

    fuzz_require(gbs_options_create(&options) == GBS_OK, "options can be made");
    options->ctx.threads = 1;
    options->ctx.force = true;
    gbs_options_set_notice(options, on_notice, NULL);
    gbs_options_set_progress(options, on_progress, &reports);
    while (take_option(&input, options))
        continue;

    const gbs_status status = target(input, options);
    gbs_options_destroy(options);
    return status;
}
