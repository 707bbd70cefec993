/* A driver runs the kernels on a card. It is loaded at run time, so building needs no toolkit. */
#ifndef GBS_DEVICE_GPU_DRIVERS_DRIVER_H
#define GBS_DEVICE_GPU_DRIVERS_DRIVER_H

#include "base/memory.h"
#include "device/gpu/kernels/jobs.h"

#define GPU_KERNEL_NUMBER(name) GPU_RUN_##name,

typedef enum gpu_kernel {
    GPU_EACH_KERNEL(GPU_KERNEL_NUMBER) GPU_KERNELS
} gpu_kernel;

enum {
    GBS_MAX_CARDS = 64,
    GBS_CARD_NAME_SIZE = 160,
    GBS_GPU_LANES = 128 /* threads of a block, at most */
};

extern const char *const gbs_gpu_kernel_names[GPU_KERNELS];
extern const char gbs_gpu_source[];

typedef struct gbs_driver gbs_driver;

/* A card keeps its compiled kernels for as long as the process lasts. */
typedef struct gbs_card {
    const gbs_driver *driver;
    char name[GBS_CARD_NAME_SIZE]; /* "cuda:0 (NVIDIA H100)" */
    bool is_gpu;
    bool is_tested;
    int number;
    void *device, *context, *program;
} gbs_card;

/* One call's use of a card. Its work is done in the order in which it is asked for. */
typedef struct gbs_queue {
    gbs_card *card;
    size_t capacity; /* the largest heap that there is room for */
    size_t lanes;
    void *commands, *kernels[GPU_KERNELS];
    void *buffer;     /* the heap, for OpenCL */
    uint64_t address; /* and for CUDA */
} gbs_queue;

/* Each message says what the driver answered. The caller adds the card's name. */
struct gbs_driver {
    const char *name;

    /* Loads the driver, and adds its cards up to GBS_MAX_CARDS. It fails if there are none. */
    gbs_status (*list)(gbs_card *cards, size_t *count);
    gbs_status (*compile)(gbs_card *card);

    gbs_status (*open)(gbs_queue *queue);
    void (*close)(gbs_queue *queue); /* also after a failure */

    /* Gives the heap up, and then takes one of this size. */
    gbs_status (*resize)(gbs_queue *queue, size_t bytes);

    /* Both are done with the host's memory when they return. */
    gbs_status (*write)(gbs_queue *queue, gpu_at to, const void *from, size_t bytes);
    gbs_status (*read)(gbs_queue *queue, void *to, gpu_at from, size_t bytes);

    gbs_status (*launch)(gbs_queue *queue, gpu_kernel kernel, size_t blocks, void *job,
                         size_t size);
    gbs_status (*wait)(gbs_queue *queue);
};

extern const gbs_driver gbs_cuda, gbs_opencl;

/* Opens the first of some libraries that is there, and fills a struct of pointers to functions.
 * Both lists end with NULL. */
gbs_status gbs_load_library(const char *const *files, const char *const *names, void *functions);

/* Sets a card's name from its driver's, its number and its maker's name for it. */
void gbs_name_card(gbs_card *card, const char *product);

#endif
