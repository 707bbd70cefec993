/* Any device of OpenCL 1.2 or later that has doubles. The self-test finds if it rounds floats
 * rightly. */
#include <stdlib.h>

#include "device/gpu/drivers/driver.h"

/* From cl.h. */
enum {
    ALLOCATION_FAILURE = -4,
    OUT_OF_HOST_MEMORY = -6,
    INVALID_BUFFER_SIZE = -61,
    TYPE_GPU = 1 << 2,
    TYPE_OTHERS = 1 << 1 | 1 << 3, /* processors and accelerators */
    READ_WRITE = 1,
    ROUNDS_QUOTIENTS = 1 << 7,
    MAX_ALLOCATION = 0x1010,
    SINGLE_FP_CONFIG = 0x101B,
    DEVICE_NAME = 0x102B,
    DOUBLE_FP_CONFIG = 0x1032,
    BUILD_LOG = 0x1183,
    WORK_GROUP_SIZE = 0x11B0
};

enum {
    MAX_PLATFORMS = 16
};

#define EACH_CALL(CALL)                                                                            \
    CALL(int, clGetPlatformIDs, unsigned, void **, unsigned *)                                     \
    CALL(int, clGetDeviceIDs, void *, uint64_t, unsigned, void **, unsigned *)                     \
    CALL(int, clGetDeviceInfo, void *, unsigned, size_t, void *, size_t *)                         \
    CALL(void *, clCreateContext, const intptr_t *, unsigned, void *const *, void *, void *,       \
         int *)                                                                                    \
    CALL(void *, clCreateProgramWithSource, void *, unsigned, const char **, const size_t *,       \
         int *)                                                                                    \
    CALL(int, clBuildProgram, void *, unsigned, void *const *, const char *, void *, void *)       \
    CALL(int, clGetProgramBuildInfo, void *, void *, unsigned, size_t, void *, size_t *)           \
    CALL(void *, clCreateCommandQueue, void *, void *, uint64_t, int *)                            \
    CALL(void *, clCreateKernel, void *, const char *, int *)                                      \
    CALL(int, clGetKernelWorkGroupInfo, void *, void *, unsigned, size_t, void *, size_t *)        \
    CALL(void *, clCreateBuffer, void *, uint64_t, size_t, void *, int *)                          \
    CALL(int, clEnqueueWriteBuffer, void *, void *, unsigned, size_t, size_t, const void *,        \
         unsigned, void *const *, void **)                                                         \
    CALL(int, clEnqueueReadBuffer, void *, void *, unsigned, size_t, size_t, void *, unsigned,     \
         void *const *, void **)                                                                   \
    CALL(int, clSetKernelArg, void *, unsigned, size_t, const void *)                              \
    CALL(int, clEnqueueNDRangeKernel, void *, void *, unsigned, const size_t *, const size_t *,    \
         const size_t *, unsigned, void *const *, void **)                                         \
    CALL(int, clFinish, void *)                                                                    \
    CALL(int, clReleaseMemObject, void *)                                                          \
    CALL(int, clReleaseKernel, void *)                                                             \
    CALL(int, clReleaseProgram, void *)                                                            \
    CALL(int, clReleaseCommandQueue, void *)

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define POINTER(result, name, ...) result (*name)(__VA_ARGS__);
#define NAME(result, name, ...) #name,

static struct {
    EACH_CALL(POINTER)
} cl;

static gbs_status checked(int result)
{
    if (result == 0)
        return GBS_OK;
    if (result == ALLOCATION_FAILURE || result == OUT_OF_HOST_MEMORY ||
        result == INVALID_BUFFER_SIZE)
        return GBS_FAIL(GBS_ERROR_MEMORY, "OpenCL cannot allocate (%d)", result);
    return GBS_FAIL(GBS_ERROR_DEVICE, "OpenCL gives error %d", result);
}

static uint64_t property(const gbs_card *card, unsigned which)
{
    uint64_t value = 0;

    cl.clGetDeviceInfo(card->device, which, sizeof value, &value, NULL);
    return value;
}

/* A platform with no device of a type answers with an error. */
static void add_cards(void *platform, uint64_t type, gbs_card *cards, size_t *count, size_t first)
{
    void *devices[GBS_MAX_CARDS];
    unsigned found = 0;

    if (cl.clGetDeviceIDs(platform, type, GBS_MAX_CARDS, devices, &found) != 0)
        return;
    for (size_t i = 0; i < found && *count < GBS_MAX_CARDS; i++) {
        char product[GBS_MESSAGE_SIZE] = "";

        cl.clGetDeviceInfo(devices[i], DEVICE_NAME, sizeof product - 1, product, NULL);
        cards[*count] = (gbs_card){&gbs_opencl, .is_gpu = type == TYPE_GPU,
                                   .number = (int)(*count - first), devices[i]};
        gbs_name_card(&cards[(*count)++], product);
    }
}

static gbs_status list(gbs_card *cards, size_t *count)
{
    static const char *const files[] = {"libOpenCL.so.1",
                                        "/System/Library/Frameworks/OpenCL.framework/OpenCL", NULL};
    const size_t first = *count;
    void *platforms[MAX_PLATFORMS];
    unsigned found = 0;

    if (gbs_load_library(files, (const char *[]){EACH_CALL(NAME) NULL}, &cl) != GBS_OK)
        return GBS_FAIL(GBS_ERROR_DEVICE, "%s, which comes with OpenCL's loader", gbs_last_error());
    if (cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &found) != 0)
        found = 0;
    for (size_t i = 0; i < gbs_min(found, MAX_PLATFORMS); i++)
        add_cards(platforms[i], TYPE_GPU, cards, count, first);
    for (size_t i = 0; i < gbs_min(found, MAX_PLATFORMS); i++)
        add_cards(platforms[i], TYPE_OTHERS, cards, count, first);
    return *count > first ? GBS_OK
                          : GBS_FAIL(GBS_ERROR_DEVICE, "no card has an OpenCL driver installed");
}

static gbs_status refuse_program(const gbs_card *card, void *program)
{
    size_t size = 0;

    cl.clGetProgramBuildInfo(program, card->device, BUILD_LOG, 0, NULL, &size);

    char *log = gbs_allocate(size + 1, 1);

    if (log != NULL) {
        cl.clGetProgramBuildInfo(program, card->device, BUILD_LOG, size, log, NULL);
        gbs_set_error("OpenCL cannot compile for it: %.300s", log);
    }
    free(log);
    cl.clReleaseProgram(program);
    return GBS_ERROR_DEVICE;
}

static gbs_status compile(gbs_card *card)
{
    const char *flags = property(card, SINGLE_FP_CONFIG) & ROUNDS_QUOTIENTS
                            ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                            : "-cl-std=CL1.2 -w";
    const char *source = gbs_gpu_source;
    int result = 0;

    if (property(card, DOUBLE_FP_CONFIG) == 0)
        return GBS_FAIL(GBS_ERROR_DEVICE, "it has no doubles, in which energies add up");
    if (card->context == NULL)
        card->context = cl.clCreateContext(NULL, 1, &card->device, NULL, NULL, &result);
    GBS_TRY(checked(result));

    void *program = cl.clCreateProgramWithSource(card->context, 1, &source, NULL, &result);

    GBS_TRY(checked(result));
    if (cl.clBuildProgram(program, 1, &card->device, flags, NULL, NULL) != 0)
        return refuse_program(card, program);
    card->program = program;
    return GBS_OK;
}

/* A kernel holds its arguments, so each queue has its own. */
static gbs_status open_queue(gbs_queue *queue)
{
    const gbs_card *card = queue->card;
    int result = 0;

    queue->capacity = (size_t)property(card, MAX_ALLOCATION);
    queue->lanes = GBS_GPU_LANES;
    queue->commands = cl.clCreateCommandQueue(card->context, card->device, 0, &result);
    GBS_TRY(checked(result));

    for (size_t i = 0; i < GPU_KERNELS; i++) {
        size_t most = 0;

        queue->kernels[i] = cl.clCreateKernel(card->program, gbs_gpu_kernel_names[i], &result);
        GBS_TRY(checked(result));
        GBS_TRY(checked(cl.clGetKernelWorkGroupInfo(queue->kernels[i], card->device,
                                                    WORK_GROUP_SIZE, sizeof most, &most, NULL)));
        queue->lanes = gbs_min(queue->lanes, most);
    }
    return GBS_OK;
}

static void free_heap(gbs_queue *queue)
{
    if (queue->buffer != NULL) {
        cl.clFinish(queue->commands);
        cl.clReleaseMemObject(queue->buffer);
    }
    queue->buffer = NULL;
}

static void close_queue(gbs_queue *queue)
{
    free_heap(queue);
    for (size_t i = 0; i < GPU_KERNELS && queue->kernels[i] != NULL; i++)
        cl.clReleaseKernel(queue->kernels[i]);
    if (queue->commands != NULL)
        cl.clReleaseCommandQueue(queue->commands);
}

static gbs_status resize(gbs_queue *queue, size_t bytes)
{
    int result = 0;

    free_heap(queue);
    queue->buffer = cl.clCreateBuffer(queue->card->context, READ_WRITE, bytes, NULL, &result);
    return checked(result);
}

static gbs_status write_heap(gbs_queue *queue, gpu_at to, const void *from, size_t bytes)
{
    return checked(cl.clEnqueueWriteBuffer(queue->commands, queue->buffer, true, to, bytes, from, 0,
                                           NULL, NULL));
}

static gbs_status read_heap(gbs_queue *queue, void *to, gpu_at from, size_t bytes)
{
    return checked(cl.clEnqueueReadBuffer(queue->commands, queue->buffer, true, from, bytes, to, 0,
                                          NULL, NULL));
}

static gbs_status launch(gbs_queue *queue, gpu_kernel kernel, size_t blocks, void *job, size_t size)
{
    const size_t threads = blocks * queue->lanes;
    void *its = queue->kernels[kernel];

    GBS_TRY(checked(cl.clSetKernelArg(its, 0, sizeof queue->buffer, &queue->buffer)));
    GBS_TRY(checked(cl.clSetKernelArg(its, 1, size, job)));
    return checked(cl.clEnqueueNDRangeKernel(queue->commands, its, 1, NULL, &threads, &queue->lanes,
                                             0, NULL, NULL));
}

static gbs_status wait_for(gbs_queue *queue)
{
    return checked(cl.clFinish(queue->commands));
}

const gbs_driver gbs_opencl = {"opencl", list,       compile,   open_queue, close_queue,
                               resize,   write_heap, read_heap, launch,     wait_for};
