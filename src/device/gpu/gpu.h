/* The GPU device: choosing one, opening it, and what it can do. */
#ifndef GBS_DEVICE_GPU_GPU_H
#define GBS_DEVICE_GPU_GPU_H

#include "device/device.h"

/* Sets the context's device to the one that it names, once that has passed the self-test. The
 * device serves one thread at a time. Every rank calls this, and all fail if one does.
 * Close it after a failure too. */
gbs_status gbs_open_device(gbs_context *ctx);

/* NULL is the CPU, which needs no closing. */
void gbs_close_device(gbs_device *device);

#endif
