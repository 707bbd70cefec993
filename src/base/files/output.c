/* Atomic files, and the check that one can be written. */
#include "base/files/output.h"
#include "base/files/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum {
    DRAFT_NAMES = 1000 /* to get past the drafts of other threads, and of killed processes */
};

/* A file that is being written beside the one that it will replace. */
typedef struct draft {
    char target[PATH_MAX];
    char path[PATH_MAX + GBS_NUMBER_SIZE];
    FILE *stream;
} draft;

gbs_status gbs_cannot_write(const char *path)
{
    const char *remedy = "choose another place for the output";

    if (errno == ENOENT)
        remedy = "create its folder first";
    if (errno == ENOSPC || errno == EDQUOT)
        remedy = "free some space, or choose another place";
    if (errno == EFBIG)
        remedy = "raise the limit of ulimit -f, or choose another place";
    return GBS_FAIL(GBS_ERROR_FILE, "%s: cannot be written (%s); %s", path, strerror(errno),
                    remedy);
}

static bool is_stream(const char *path)
{
    struct stat found;

    return strcmp(path, "-") == 0 ||
           (stat(path, &found) == 0 && (S_ISCHR(found.st_mode) || S_ISFIFO(found.st_mode)));
}

static gbs_status check_target(const char *path, bool replace)
{
    struct stat found;

    if (path[0] == '\0')
        return GBS_FAIL(GBS_ERROR_USAGE, "the output's name is empty; give a file name");
    if (stat(path, &found) != 0)
        return errno == ENOENT ? GBS_OK : gbs_cannot_write(path);
    if (S_ISDIR(found.st_mode))
        return GBS_FAIL(GBS_ERROR_FILE, "%s: is a folder; give the name of a file", path);
    if (!replace)
        return GBS_FAIL(GBS_ERROR_FILE, "%s: already exists; add --force to replace it", path);
    return access(path, W_OK) == 0 ? GBS_OK : gbs_cannot_write(path);
}

/* With its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash != NULL ? (int)(slash + 1 - path) : 0;
}

/* Not every folder can be opened or synced, and the file is whole either way. */
void gbs_sync_folder_of(const char *path)
{
    char name[PATH_MAX];
    const int folder = open(gbs_format(name, sizeof name, "%.*s.", folder_length(path), path),
                            O_RDONLY | O_CLOEXEC);

    if (folder < 0)
        return;
    (void)fsync(folder);
    (void)close(folder);
}

static gbs_status open_draft(const char *path, draft *file)
{
    struct stat old;

    /* Through a link, we replace the file that it leads to. */
    if (realpath(path, file->target) == NULL)
        gbs_format(file->target, sizeof file->target, "%s", path);

    for (int attempt = 0; attempt < DRAFT_NAMES; attempt++) {
        gbs_format(file->path, sizeof file->path, "%.*s.gibbsite-%ld-%d.part",
                   folder_length(file->target), file->target, (long)getpid(), attempt);
        file->stream = fopen(file->path, "wbxe");
        if (file->stream != NULL || errno != EEXIST)
            break;
    }
    if (file->stream == NULL)
        return gbs_cannot_write(path);
    if (stat(file->target, &old) == 0)
        fchmod(fileno(file->stream), old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    return GBS_OK;
}

static gbs_status fill(const char *path, FILE *stream, gbs_content_fn content, const void *context)
{
    GBS_TRY(content(stream, context));
    return fflush(stream) == 0 && !ferror(stream) ? GBS_OK : gbs_cannot_write(path);
}

/* Lines and tabs stay, as they shape a table. */
static gbs_status show(FILE *terminal, const void *context)
{
    char *const *ends = context;

    for (char *field = ends[0]; field < ends[1];) {
        const size_t length = strcspn(field, "\t\n");
        const char after = field[length];

        field[length] = '\0';
        gbs_blank_controls(field);
        fputs(field, terminal);
        if (after != '\0')
            fputc(after, terminal);
        field += length + 1;
    }
    return GBS_OK;
}

/* A terminal gets the content without its control characters, and any other stream as it is. */
static gbs_status deliver(const char *path, FILE *stream, gbs_content_fn content,
                          const void *context)
{
    if (!isatty(fileno(stream)))
        return fill(path, stream, content, context);

    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (memory == NULL)
        return gbs_cannot_write(path);

    gbs_status status = fill(path, memory, content, context);
    if ((fclose(memory) != 0 || text == NULL) && status == GBS_OK)
        status = gbs_cannot_write(path);
    if (status == GBS_OK)
        status = fill(path, stream, show, (char *[]){text, text + size});
    free(text);
    return status;
}

static gbs_status write_stream(const char *path, gbs_content_fn content, const void *context)
{
    if (strcmp(path, "-") == 0)
        return deliver("standard output", stdout, content, context);

    FILE *stream = fopen(path, "wbe");
    if (stream == NULL)
        return gbs_cannot_write(path);

    const gbs_status status = deliver(path, stream, content, context);
    (void)fclose(stream);
    return status;
}

gbs_status gbs_write_file(const char *path, bool replace, gbs_content_fn content,
                          const void *context)
{
    draft file;

    if (is_stream(path))
        return write_stream(path, content, context);
    GBS_TRY(check_target(path, replace));
    GBS_TRY(open_draft(path, &file));

    gbs_status status = fill(path, file.stream, content, context);
    if (status == GBS_OK && fsync(fileno(file.stream)) != 0 && errno != EINVAL)
        status = gbs_cannot_write(path);
    if (fclose(file.stream) != 0 && status == GBS_OK)
        status = gbs_cannot_write(path);
    if (status == GBS_OK && rename(file.path, file.target) != 0)
        status = gbs_cannot_write(path);
    if (status != GBS_OK)
        unlink(file.path);
    else
        gbs_sync_folder_of(file.target);
    return status;
}

/* A folder that cannot be listed will fail when it is read. */
static gbs_status check_not_among(const char *output, const char *folder)
{
    gbs_listing listing = {0};
    gbs_status status = gbs_list_pictures(folder, &listing);

    if (status != GBS_ERROR_MEMORY)
        status = GBS_OK;
    for (size_t at = 0; at < listing.count && status == GBS_OK; at++)
        status = gbs_check_not_same(output, listing.paths[at], "one of the input's pictures");
    gbs_listing_release(&listing);
    return status;
}

gbs_status gbs_check_not_same(const char *output, const char *input, const char *role)
{
    struct stat to, from;

    if (output == NULL || input == NULL || stat(output, &to) != 0 || !S_ISREG(to.st_mode))
        return GBS_OK;
    if (gbs_is_folder(input))
        return check_not_among(output, input);
    if ((strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &from) : stat(input, &from)) != 0 ||
        to.st_dev != from.st_dev || to.st_ino != from.st_ino)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "%s: is %s, which must not be written over; choose another file", output, role);
}

gbs_status gbs_check_output_apart(const char *path, const char *input)
{
    return gbs_check_not_same(path, input, "an input");
}

gbs_status gbs_check_writable(const char *path, bool force)
{
    draft file;

    if (is_stream(path))
        return GBS_OK;
    GBS_TRY(check_target(path, force));
    GBS_TRY(open_draft(path, &file));
    (void)fclose(file.stream);
    unlink(file.path);
    return GBS_OK;
}
