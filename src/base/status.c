/* The per-thread message, and the version. */
#include "base/status.h"

#include <string.h>

#include "base/text.h"

static _Thread_local char message[GBS_MESSAGE_SIZE];

void gbs_set_error(const char *format, ...)
{
    char draft[GBS_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    gbs_vformat(draft, sizeof draft, format, arguments);
    va_end(arguments);

    gbs_blank_controls(draft);
    memcpy(message, draft, strlen(draft) + 1);
}

const char *gbs_last_error(void)
{
    return message;
}

const char *gbs_version(void)
{
    return GBS_VERSION;
}
