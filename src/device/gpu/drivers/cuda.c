/* NVIDIA's cards, through the driver API. NVRTC compiles the kernels for the card at hand. Its code
 * needs a driver of its own major version or later, and each version knows only some cards, so each
 * that is installed is tried. */
#include <stdlib.h>

#include "base/text.h"
#include "device/gpu/drivers/driver.h"

/* From cuda.h. */
enum {
    OUT_OF_MEMORY = 2,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76
};

#define USABLE_SHARE 0.9 /* of the free memory; launches need some of their own */

#define EACH_CUDA_CALL(CALL)                                                                       \
    CALL(cuInit, unsigned)                                                                         \
    CALL(cuGetErrorString, int, const char **)                                                     \
    CALL(cuDeviceGetCount, int *)                                                                  \
    CALL(cuDeviceGet, int *, int)                                                                  \
    CALL(cuDeviceGetName, char *, int, int)                                                        \
    CALL(cuDeviceGetAttribute, int *, int, int)                                                    \
    CALL(cuDevicePrimaryCtxRetain, void **, int)                                                   \
    CALL(cuCtxPushCurrent_v2, void *)                                                              \
    CALL(cuCtxPopCurrent_v2, void **)                                                              \
    CALL(cuCtxSynchronize, void)                                                                   \
    CALL(cuModuleLoadData, void **, const void *)                                                  \
    CALL(cuModuleGetFunction, void **, void *, const char *)                                       \
    CALL(cuMemGetInfo_v2, size_t *, size_t *)                                                      \
    CALL(cuMemAlloc_v2, uint64_t *, size_t)                                                        \
    CALL(cuMemFree_v2, uint64_t)                                                                   \
    CALL(cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                                          \
    CALL(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                                \
    CALL(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,       \
         unsigned, void *, void **, void **)

#define EACH_NVRTC_CALL(CALL)                                                                      \
    CALL(nvrtcCreateProgram, void **, const char *, const char *, int, const char *const *,        \
         const char *const *)                                                                      \
    CALL(nvrtcCompileProgram, void *, int, const char *const *)                                    \
    CALL(nvrtcGetProgramLogSize, void *, size_t *)                                                 \
    CALL(nvrtcGetProgramLog, void *, char *)                                                       \
    CALL(nvrtcGetCUBINSize, void *, size_t *)                                                      \
    CALL(nvrtcGetCUBIN, void *, char *)                                                            \
    CALL(nvrtcDestroyProgram, void **)

#define POINTER(name, ...) int (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
#define NAME(name, ...) #name,

static struct {
    EACH_CUDA_CALL(POINTER)
} cuda;

typedef struct compiler {
    EACH_NVRTC_CALL(POINTER)
} compiler;

static const char *const compilers[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                                        "libnvrtc.so", NULL};
static const char *const compiler_calls[] = {EACH_NVRTC_CALL(NAME) NULL};

static gbs_status checked(int result)
{
    const char *text = NULL;

    if (result == 0)
        return GBS_OK;
    cuda.cuGetErrorString(result, &text);
    return GBS_FAIL(result == OUT_OF_MEMORY ? GBS_ERROR_MEMORY : GBS_ERROR_DEVICE,
                    "CUDA says \"%s\" (%d)", text != NULL ? text : "unknown error", result);
}

static gbs_status leave(int result)
{
    void *context = NULL;

    cuda.cuCtxPopCurrent_v2(&context);
    return checked(result);
}

/* The card's context is current for one call only, so that the caller's own stays as it was. */
#define ON(card, call)                                                                             \
    (checked(cuda.cuCtxPushCurrent_v2((card)->context)) != GBS_OK ? GBS_ERROR_DEVICE               \
                                                                  : leave(cuda.call))

static gbs_status list(gbs_card *cards, size_t *count)
{
    int found = 0;

    if (gbs_load_library((const char *[]){"libcuda.so.1", NULL},
                         (const char *[]){EACH_CUDA_CALL(NAME) NULL}, &cuda) != GBS_OK)
        return GBS_FAIL(GBS_ERROR_DEVICE, "%s, which comes with NVIDIA's driver", gbs_last_error());
    GBS_TRY(checked(cuda.cuInit(0)));
    GBS_TRY(checked(cuda.cuDeviceGetCount(&found)));
    if (gbs_load_library(compilers, compiler_calls, &(compiler){0}) != GBS_OK)
        return GBS_FAIL(GBS_ERROR_DEVICE,
                        "%s, nor an older one; put the CUDA toolkit's libraries on LD_LIBRARY_PATH",
                        gbs_last_error());

    for (int number = 0; number < found && *count < GBS_MAX_CARDS; number++) {
        char product[GBS_CARD_NAME_SIZE] = "";
        int device = 0;

        GBS_TRY(checked(cuda.cuDeviceGet(&device, number)));
        GBS_TRY(checked(cuda.cuDeviceGetName(product, sizeof product - 1, device)));
        cards[*count] = (gbs_card){&gbs_cuda, .is_gpu = true, .number = number};
        gbs_name_card(&cards[(*count)++], product);
    }
    return found > 0 ? GBS_OK : GBS_FAIL(GBS_ERROR_DEVICE, "CUDA finds no card");
}

/* `output` gets the machine code, or else the compiler's complaint. */
static gbs_status build(compiler nvrtc, void *program, int major, int minor, char **output)
{
    char target[GBS_NUMBER_SIZE];
    const char *const flags[] = {
        gbs_format(target, sizeof target, "--gpu-architecture=sm_%d%d", major, minor),
        "--std=c++17",
        "--fmad=false",
        "--ftz=false",
        "--prec-div=true",
        "--prec-sqrt=true"};
    const bool is_built = nvrtc.nvrtcCompileProgram(program, GBS_COUNT_OF(flags), flags) == 0;
    size_t size = 0;

    (is_built ? nvrtc.nvrtcGetCUBINSize : nvrtc.nvrtcGetProgramLogSize)(program, &size);
    *output = gbs_allocate(size + 1, 1);
    if (*output == NULL)
        return GBS_ERROR_MEMORY;
    (is_built ? nvrtc.nvrtcGetCUBIN : nvrtc.nvrtcGetProgramLog)(program, *output);
    return is_built ? GBS_OK
                    : GBS_FAIL(GBS_ERROR_DEVICE, "NVRTC cannot compile for it: %.300s", *output);
}

static gbs_status compile_with(compiler nvrtc, gbs_card *card)
{
    int device = 0;
    int major = 0;
    int minor = 0;
    void *program = NULL;
    char *code = NULL;

    GBS_TRY(checked(cuda.cuDeviceGet(&device, card->number)));
    GBS_TRY(checked(cuda.cuDeviceGetAttribute(&major, CAPABILITY_MAJOR, device)));
    GBS_TRY(checked(cuda.cuDeviceGetAttribute(&minor, CAPABILITY_MINOR, device)));
    if (card->context == NULL)
        GBS_TRY(checked(cuda.cuDevicePrimaryCtxRetain(&card->context, device)));
    if (nvrtc.nvrtcCreateProgram(&program, gbs_gpu_source, "gibbsite.cu", 0, NULL, NULL) != 0)
        return GBS_FAIL(GBS_ERROR_MEMORY, "NVRTC is out of memory");

    gbs_status status = build(nvrtc, program, major, minor, &code);

    if (status == GBS_OK)
        status = ON(card, cuModuleLoadData(&card->program, code));
    nvrtc.nvrtcDestroyProgram(&program);
    free(code);
    return status;
}

static gbs_status compile(gbs_card *card)
{
    char complaint[GBS_MESSAGE_SIZE] = "";

    for (const char *const *file = compilers; *file != NULL; file++) {
        compiler nvrtc;

        if (gbs_load_library((const char *[]){*file, NULL}, compiler_calls, &nvrtc) != GBS_OK)
            continue;
        if (compile_with(nvrtc, card) == GBS_OK)
            return GBS_OK;
        if (complaint[0] == '\0')
            gbs_format(complaint, sizeof complaint, "with %s, %s", *file, gbs_last_error());
    }
    return GBS_FAIL(GBS_ERROR_DEVICE,
                    "%s; the toolkit must know the card, and be no newer than the driver",
                    complaint);
}

static gbs_status open_queue(gbs_queue *queue)
{
    const gbs_card *card = queue->card;
    size_t free_bytes = 0;
    size_t total = 0;

    for (size_t i = 0; i < GPU_KERNELS; i++)
        GBS_TRY(ON(
            card, cuModuleGetFunction(&queue->kernels[i], card->program, gbs_gpu_kernel_names[i])));
    GBS_TRY(ON(card, cuMemGetInfo_v2(&free_bytes, &total)));
    queue->capacity = (size_t)(USABLE_SHARE * (double)free_bytes);
    queue->lanes = GBS_GPU_LANES;
    return GBS_OK;
}

/* It sets no message, which would replace that of a failure. */
static void free_heap(gbs_queue *queue)
{
    if (queue->address != 0 && cuda.cuCtxPushCurrent_v2(queue->card->context) == 0) {
        cuda.cuCtxSynchronize();
        cuda.cuMemFree_v2(queue->address);
        leave(0);
    }
    queue->address = 0;
}

static gbs_status resize(gbs_queue *queue, size_t bytes)
{
    free_heap(queue);
    return ON(queue->card, cuMemAlloc_v2(&queue->address, bytes));
}

static gbs_status write_heap(gbs_queue *queue, gpu_at to, const void *from, size_t bytes)
{
    return ON(queue->card, cuMemcpyHtoD_v2(queue->address + to, from, bytes));
}

static gbs_status read_heap(gbs_queue *queue, void *to, gpu_at from, size_t bytes)
{
    return ON(queue->card, cuMemcpyDtoH_v2(to, queue->address + from, bytes));
}

static gbs_status launch(gbs_queue *queue, gpu_kernel kernel, size_t blocks, void *job, size_t size)
{
    void *arguments[] = {&queue->address, job};

    (void)size;
    return ON(queue->card, cuLaunchKernel(queue->kernels[kernel], (unsigned)blocks, 1, 1,
                                          (unsigned)queue->lanes, 1, 1, 0, NULL, arguments, NULL));
}

static gbs_status wait_for(gbs_queue *queue)
{
    return ON(queue->card, cuCtxSynchronize());
}

const gbs_driver gbs_cuda = {"cuda", list,       compile,   open_queue, free_heap,
                             resize, write_heap, read_heap, launch,     wait_for};
