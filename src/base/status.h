/* Failures: a status for the program, and a sentence for its user. */
#ifndef GBS_BASE_STATUS_H
#define GBS_BASE_STATUS_H

#include "gibbsite.h"

#define GBS_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define GBS_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    GBS_MESSAGE_SIZE = 1024 /* room for two long paths and a sentence */
};

/* Sets this thread's message. The arguments may include gbs_last_error(), to add a place to it. */
void gbs_set_error(const char *format, ...) GBS_PRINTF(1);

/* return GBS_FAIL(GBS_ERROR_DATA, "place: cause; remedy"); */
#define GBS_FAIL(status, ...) (gbs_set_error(__VA_ARGS__), (status))

/* Passes a failure up, in a function that has nothing to release. */
#define GBS_TRY(call)                                                                              \
    do {                                                                                           \
        gbs_status tried = (call);                                                                 \
        if (tried != GBS_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

#endif
