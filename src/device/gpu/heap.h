/* A GPU's memory, and its launches. After a failure all of this does nothing, and each wait
 * reports it. */
#ifndef GBS_DEVICE_GPU_HEAP_H
#define GBS_DEVICE_GPU_HEAP_H

#include "device/device.h"
#include "device/gpu/drivers/driver.h"

/* What a piece of the device's own memory is for. Those from SLOTS on are there for each group. */
typedef enum gbs_role {
    GBS_PARAMS,
    GBS_CHOICES,
    GBS_ORIGINS,
    GBS_CHOSEN,
    GBS_NUMBERS,
    GBS_PARTIALS,
    GBS_TOTALS,
    GBS_SLOPES,
    GBS_NORMALISERS,
    GBS_ROW_WEIGHTS,
    GBS_WEIGHTED,
    GBS_ROUNDED,
    GBS_GRADIENT,
    GBS_SIZES,
    GBS_SHIFTS,
    GBS_CENTRES,
    GBS_BIAS_GRADIENTS = GBS_CENTRES + 2,
    GBS_SLOTS = GBS_BIAS_GRADIENTS + 2,
    GBS_COPIES = GBS_SLOTS + GBS_MAX_GROUPS,
    GBS_SCALES = GBS_COPIES + GBS_MAX_GROUPS,
    GBS_STEPS = GBS_SCALES + GBS_MAX_GROUPS,
    GBS_PER_STEP = GBS_STEPS + GBS_MAX_GROUPS,
    GBS_ROLES = GBS_PER_STEP + GBS_MAX_GROUPS
} gbs_role;

/* An uploaded buffer, or the room of a role with the host's copy of what it holds. */
typedef struct gbs_region {
    char *host;
    size_t bytes, held;
    gpu_at at;
    bool is_changed;
} gbs_region;

/* The training rows, which come to stay at the end of the heap as they are first loaded. They
 * give their room up to a job that needs it. */
typedef struct gbs_kept_rows {
    const gbs_table *table;
    size_t bytes; /* 0 once they have */
    bool *has_row;
} gbs_kept_rows;

typedef struct gbs_gpu {
    gbs_device device;
    gbs_queue queue;
    size_t size, used; /* of the heap */
    gbs_kept_rows kept;

    /* Until the next download. */
    const gbs_graph *graph;
    gbs_region *buffers;
    size_t buffer_count, buffer_room;
    gbs_region roles[GBS_ROLES];
    gbs_arena copies;

    gbs_status status;
    char message[GBS_MESSAGE_SIZE];
} gbs_gpu;

/* Takes note of a failure, with the card's name and a remedy. Says whether all is well. */
bool gbs_gpu_check(gbs_gpu *gpu, gbs_status status);

void gbs_gpu_upload(gbs_gpu *gpu, void *buffer, size_t bytes);

/* The place of an address within an uploaded buffer, or 0 for NULL. The second is for writing. */
gpu_at gbs_gpu_input(gbs_gpu *gpu, const void *address);
gpu_at gbs_gpu_output(gbs_gpu *gpu, const void *address);

gpu_at gbs_gpu_kept_rows(const gbs_gpu *gpu);

/* Room for a role, which keeps its place and contents while it need not grow. */
gpu_at gbs_gpu_room(gbs_gpu *gpu, gbs_role role, size_t bytes);

/* That room with a copy of the host's bytes, which are sent only if they are new. */
gpu_at gbs_gpu_lend(gbs_gpu *gpu, gbs_role role, const void *bytes, size_t count);

void gbs_gpu_write(gbs_gpu *gpu, gpu_at to, const void *from, size_t bytes);
void gbs_gpu_read(gbs_gpu *gpu, void *to, gpu_at from, size_t bytes);

void gbs_gpu_launch(gbs_gpu *gpu, gpu_kernel kernel, size_t tasks, void *job, size_t size);

#define GPU_RUN(gpu, name, tasks, ...)                                                             \
    gbs_gpu_launch(gpu, GPU_RUN_##name, tasks, &(gpu_##name){__VA_ARGS__}, sizeof(gpu_##name))

gbs_status gbs_gpu_wait(gbs_gpu *gpu);

/* Brings back the buffers that were written to, and forgets all but the kept rows. */
gbs_status gbs_gpu_download(gbs_gpu *gpu);

#endif
