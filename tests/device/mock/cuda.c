/* Stands in for NVIDIA's driver, and runs the kernels as plain C. It aborts where a caller breaks a
 * rule of the driver API. Its memory starts as NaN, and the host cannot follow its addresses.
 *
 * MOCK_CARDS, MOCK_MEMORY   how many cards there are, and the bytes of each
 * MOCK_LOST_AFTER           the launches after which every call fails
 * MOCK_SKIPPED              a kernel that does nothing
 * MOCK_LOG                  a file that gains a line of counts when a heap is freed */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/gpu/kernels/energies.h"
#include "device/gpu/kernels/updates.h"

/* With the toolkit's header, the compiler holds these functions to NVIDIA's own. */
#ifdef HAS_TOOLKIT
#include <cuda.h>
#else
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
typedef int CUresult, CUdevice, CUdevice_attribute;
typedef unsigned long long CUdeviceptr;
typedef void *CUcontext, *CUmodule, *CUfunction, *CUstream;
#endif

enum {
    SUCCESS,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_IMAGE = 200,
    NOT_FOUND = 500,
    LAUNCH_FAILED = 719,
    MAX_CARDS = 4,
    MAX_HEAPS = 8
};

#define FAR 0x4000000000000000ULL
#define RULE(holds) ((holds) ? (void)0 : (fprintf(stderr, "mock CUDA: not %s\n", #holds), abort()))

typedef struct kernel {
    const char *name;
    void (*run)(char *heap, const void *job);
} kernel;

#define RUNNER(name)                                                                               \
    static void run_##name(char *heap, const void *job)                                            \
    {                                                                                              \
        name(heap, *(const gpu_##name *)job);                                                      \
    }
#define LISTED(name) {#name, run_##name},

GPU_EACH_KERNEL(RUNNER)
static kernel kernels[] = {GPU_EACH_KERNEL(LISTED)};

static struct {
    char *memory;
    size_t bytes;
} heaps[MAX_HEAPS];

static char contexts[MAX_CARDS];
static _Thread_local const char *current;
static bool has_started;
static size_t launches, sent, taken;

static size_t setting(const char *name, size_t usual)
{
    const char *text = getenv(name);

    return text != NULL ? strtoull(text, NULL, 10) : usual;
}

static CUresult state(void)
{
    RULE(has_started && current != NULL);
    return launches > setting("MOCK_LOST_AFTER", SIZE_MAX) ? LAUNCH_FAILED : SUCCESS;
}

static size_t heap_of(CUdeviceptr address, size_t bytes)
{
    size_t i = 0;

    while (i < MAX_HEAPS && (address ^ FAR) - (uintptr_t)heaps[i].memory >= heaps[i].bytes)
        i++;
    RULE(i < MAX_HEAPS && (address ^ FAR) + bytes <= (uintptr_t)heaps[i].memory + heaps[i].bytes);
    return i;
}

static char *memory_at(CUdeviceptr address, size_t bytes)
{
    char *memory = heaps[heap_of(address, bytes)].memory;

    return memory + ((address ^ FAR) - (uintptr_t)memory);
}

CUresult cuInit(unsigned flags)
{
    RULE(flags == 0);
    has_started = true;
    return setting("MOCK_CARDS", 1) > 0 ? SUCCESS : NO_DEVICE;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = (int)error == NO_DEVICE ? "no CUDA-capable device is detected" : "a mock's failure";
    return SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    RULE(has_started);
    *count = (int)setting("MOCK_CARDS", 1);
    return SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    RULE(ordinal >= 0 && (size_t)ordinal < setting("MOCK_CARDS", 1) && ordinal < MAX_CARDS);
    *device = ~ordinal;
    return SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    snprintf(name, (size_t)length, "Mock card %d", ~device);
    return SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    RULE(device < 0 && (attribute == 75 || attribute == 76));
    *value = attribute == 75 ? 9 : 0;
    return SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    RULE(device < 0);
    *context = (CUcontext)&contexts[~device];
    return SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    RULE(current == NULL && context != NULL);
    current = (const char *)context;
    return SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    RULE(current != NULL);
    *context = (CUcontext)current;
    current = NULL;
    return SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    return state();
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    *module = (CUmodule)kernels;
    return memcmp(image, "\177ELF", 4) == 0 ? state() : INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    RULE(module == (CUmodule)kernels);
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        *function = (CUfunction)&kernels[i];
        if (strcmp(kernels[i].name, name) == 0)
            return state();
    }
    return NOT_FOUND;
}

CUresult cuMemGetInfo_v2(size_t *left, size_t *total)
{
    *total = setting("MOCK_MEMORY", 1 << 30);
    *left = *total - taken;
    return state();
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    size_t i = 0;

    while (i < MAX_HEAPS && heaps[i].memory != NULL)
        i++;
    RULE(i < MAX_HEAPS && bytes > 0);
    if (state() != SUCCESS || taken + bytes > setting("MOCK_MEMORY", 1 << 30))
        return state() != SUCCESS ? state() : (CUresult)OUT_OF_MEMORY;
    heaps[i].memory = malloc(bytes);
    RULE(heaps[i].memory != NULL);
    memset(heaps[i].memory, 0xFF, bytes);
    taken += heaps[i].bytes = bytes;
    *address = (uintptr_t)heaps[i].memory ^ FAR;
    return SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    const size_t i = heap_of(address, 0);
    const char *path = getenv("MOCK_LOG");
    FILE *log = path != NULL ? fopen(path, "a") : NULL;

    RULE(memory_at(address, 0) == heaps[i].memory);
    if (log != NULL) {
        fprintf(log, "{\"card\": %d, \"launches\": %zu, \"sent\": %zu}\n",
                (int)(current - contexts), launches, sent);
        fclose(log);
    }
    free(heaps[i].memory);
    taken -= heaps[i].bytes;
    memset(&heaps[i], 0, sizeof heaps[i]);
    return state();
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes)
{
    memcpy(memory_at(to, bytes), from, bytes);
    sent += bytes;
    return state();
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
    if (state() == SUCCESS)
        memcpy(to, memory_at(from, bytes), bytes);
    return state();
}

/* A launch returns before its kernel runs, so it is a later call that finds a failure. */
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    const kernel *its = (const kernel *)function;
    const char *skipped = getenv("MOCK_SKIPPED");
    const CUresult before = state();

    RULE(grid_x > 0 && grid_x <= INT32_MAX && grid_y == 1 && grid_z == 1);
    RULE(block_x > 0 && block_x <= 1024 && block_y == 1 && block_z == 1);
    RULE(shared_bytes == 0 && stream == NULL && extra == NULL);
    if (skipped == NULL || strcmp(skipped, its->name) != 0)
        its->run(memory_at(*(CUdeviceptr *)arguments[0], 0), arguments[1]);
    launches++;
    return before;
}
