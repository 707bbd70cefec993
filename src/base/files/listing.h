/* The pictures in a folder and its subfolders, known by their names. */
#ifndef GBS_BASE_FILES_LISTING_H
#define GBS_BASE_FILES_LISTING_H

#include "base/memory.h"

/* It starts from {0}. Hidden files and folders are no part of it. */
typedef struct gbs_listing {
    char **paths; /* in the order of their bytes */
    size_t count, capacity;
    size_t prefix; /* the length of the folder's own part of each path, with its slash */
    size_t others; /* files that are no pictures */
} gbs_listing;

bool gbs_is_folder(const char *path);

/* The listing is to be released even if this fails. */
gbs_status gbs_list_pictures(const char *folder, gbs_listing *listing);
void gbs_listing_release(gbs_listing *listing);

#endif
