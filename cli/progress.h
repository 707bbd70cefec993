/* Shows how far the work has come, and tells it when to stop. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "gibbsite.h"

/* Sets the callbacks of `options`. A quiet run shows nothing but warnings, and can be stopped. */
void progress_attach(gbs_options *options, bool quiet);

#endif
