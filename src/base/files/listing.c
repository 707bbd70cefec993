/* A walk through a folder. It follows links, but none that leads back to where it came from. */
#include "base/files/listing.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

typedef struct ancestor {
    struct stat info;
    const struct ancestor *parent;
} ancestor;

bool gbs_is_folder(const char *path)
{
    struct stat info;

    return strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool names_picture(const char *path)
{
    return gbs_has_extension(path, ".png") || gbs_has_extension(path, ".jpg") ||
           gbs_has_extension(path, ".jpeg");
}

static bool is_revisited(const ancestor *folder)
{
    for (const ancestor *above = folder->parent; above != NULL; above = above->parent)
        if (above->info.st_dev == folder->info.st_dev && above->info.st_ino == folder->info.st_ino)
            return true;
    return false;
}

static gbs_status cannot_list(const char *path)
{
    if (errno == ENOMEM)
        return GBS_FAIL(GBS_ERROR_MEMORY, "%s: out of memory in listing it; free some memory",
                        path);
    return GBS_FAIL(GBS_ERROR_FILE, "%s: cannot be listed (%s); check its name and permissions",
                    path, strerror(errno));
}

static gbs_status visit(gbs_listing *listing, char path[PATH_MAX], const ancestor *parent);

/* Each entry's name is put after `path` in its turn. */
static gbs_status visit_entries(gbs_listing *listing, char path[PATH_MAX], const ancestor *folder)
{
    const size_t length = strlen(path);
    const char *slash = path[length - 1] == '/' ? "" : "/";
    DIR *stream = opendir(path);
    gbs_status status = GBS_OK;

    if (stream == NULL)
        return cannot_list(path);
    while (status == GBS_OK) {
        errno = 0;

        const struct dirent *entry = readdir(stream);

        if (entry != NULL && length + strlen(entry->d_name) + 2 > PATH_MAX)
            errno = ENAMETOOLONG;
        if (errno != 0)
            status = cannot_list(path);
        else if (entry == NULL)
            break;
        else if (entry->d_name[0] != '.')
            status =
                visit(listing, gbs_append(path, PATH_MAX, "%s%s", slash, entry->d_name), folder);
        path[length] = '\0';
    }
    closedir(stream);
    return status;
}

/* A picture that cannot be looked at is listed, so that reading it says why. */
static gbs_status visit(gbs_listing *listing, char path[PATH_MAX], const ancestor *parent)
{
    ancestor own = {.parent = parent};
    const bool is_found = stat(path, &own.info) == 0;

    if (is_found && S_ISDIR(own.info.st_mode))
        return is_revisited(&own) ? GBS_OK : visit_entries(listing, path, &own);
    if (!names_picture(path) || (is_found && !S_ISREG(own.info.st_mode))) {
        listing->others++;
        return GBS_OK;
    }

    GBS_TRY(gbs_reserve(&listing->paths, &listing->capacity, listing->count + 1, sizeof(char *)));
    listing->paths[listing->count] = gbs_copy_text(path);
    return listing->paths[listing->count++] != NULL ? GBS_OK : GBS_ERROR_MEMORY;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

gbs_status gbs_list_pictures(const char *folder, gbs_listing *listing)
{
    char path[PATH_MAX];

    listing->prefix = strlen(folder) + (folder[strlen(folder) - 1] != '/');
    GBS_TRY(visit(listing, gbs_format(path, sizeof path, "%s", folder), NULL));
    if (listing->count > 0)
        qsort((void *)listing->paths, listing->count, sizeof *listing->paths, compare_paths);
    return GBS_OK;
}

void gbs_listing_release(gbs_listing *listing)
{
    for (size_t at = 0; at < listing->count; at++)
        free(listing->paths[at]);
    free((void *)listing->paths);
}
