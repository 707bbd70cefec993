/* Wide rows are worked through in strips, whose scratch fits on the stack. */
#ifndef GBS_UNITS_STRIPS_H
#define GBS_UNITS_STRIPS_H

#include "units/values.h"

enum {
    GBS_STRIP = 16 * GBS_PANEL
};

/* for (gbs_range strip = {0}; gbs_next_strip(&strip, count);) */
static inline bool gbs_next_strip(gbs_range *strip, size_t count)
{
    strip->first += strip->count;
    strip->count = gbs_min(GBS_STRIP, count - strip->first);
    return strip->count > 0;
}

#endif
