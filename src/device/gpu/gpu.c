/* Finds the cards, and opens the one that a call names. */
#include "device/gpu/gpu.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/run/ranks.h"
#include "base/text.h"
#include "device/gpu/operations.h"

/* What a driver has found. It is asked once, when it is first needed. */
typedef struct listing {
    const gbs_driver *driver;
    bool is_made;
    gbs_card cards[GBS_MAX_CARDS];
    size_t count;
    char absence[GBS_PLACE_SIZE]; /* why it has none */
} listing;

static listing listings[] = {{&gbs_cuda}, {&gbs_opencl}};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of those, and of their cards */
static _Atomic pid_t owner;                              /* the process that loaded a driver */

/* A driver's threads do not outlive a fork, so it would hang. */
static bool is_forked(void)
{
    return owner != 0 && owner != getpid();
}

static listing *listed(listing *its)
{
    pthread_mutex_lock(&lock);
    owner = getpid();
    if (!its->is_made && its->driver->list(its->cards, &its->count) != GBS_OK)
        gbs_format(its->absence, sizeof its->absence, "%s", gbs_last_error());
    its->is_made = true;
    pthread_mutex_unlock(&lock);
    return its;
}

const char *gbs_device_name(size_t index)
{
    for (listing *its = listings; !is_forked() && its < listings + GBS_COUNT_OF(listings); its++) {
        if (index < listed(its)->count)
            return its->cards[index].name;
        index -= its->count;
    }
    return NULL;
}

/* A listing has its GPUs first. */
static size_t gpu_count(const listing *its)
{
    size_t count = 0;

    while (count < its->count && its->cards[count].is_gpu)
        count++;
    return count;
}

/* A rank's place among those on its node. */
static gbs_status find_local_rank(const gbs_context *ctx, size_t *place)
{
    double *nodes = gbs_allocate(gbs_rank_count(ctx), sizeof *nodes);
    char name[GBS_PLACE_SIZE] = "";

    if (nodes == NULL)
        return GBS_ERROR_MEMORY;
    gethostname(name, sizeof name - 1);
    nodes[ctx->rank] = (double)crc32(0, (const Bytef *)name, (uInt)strlen(name));

    const gbs_status status = gbs_add_up_doubles(ctx, nodes, gbs_rank_count(ctx));

    for (size_t rank = 0; rank < ctx->rank; rank++)
        *place += nodes[rank] == nodes[ctx->rank];
    free(nodes);
    return status;
}

static gbs_status choose_card(const char *text, size_t local_rank, gbs_card **card)
{
    const size_t length = strcspn(text, ":");
    const char *digits = text + length + (text[length] == ':');
    const bool any_gpu = length == strlen("gpu") && strncmp(text, "gpu", length) == 0;
    listing *its = NULL;

    for (size_t i = 0; i < GBS_COUNT_OF(listings) && its == NULL && !is_forked(); i++)
        if (any_gpu ? gpu_count(listed(&listings[i])) > 0
                    : length == strlen(listings[i].driver->name) &&
                          strncmp(text, listings[i].driver->name, length) == 0)
            its = listed(&listings[i]);

    if (is_forked())
        return GBS_FAIL(GBS_ERROR_DEVICE,
                        "--device %s: a process cannot use a device after a fork; "
                        "start it afresh, as Python's spawn does",
                        text);
    if ((its == NULL && !any_gpu) || digits[strspn(digits, "0123456789")] != '\0' ||
        (text[length] == ':' && *digits == '\0'))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--device: \"%s\" is not cpu, gpu, cuda or opencl, or one "
                        "of the last three with a number, as in cuda:1",
                        text);
    if (its == NULL)
        return GBS_FAIL(GBS_ERROR_DEVICE,
                        "--device %s: no GPU is found (cuda: %s; opencl: %s); use --device cpu",
                        text, listings[0].absence,
                        listings[1].count > 0 ? "its devices are no GPUs" : listings[1].absence);
    if (its->count == 0)
        return GBS_FAIL(GBS_ERROR_DEVICE, "--device %s: %s; or use --device cpu", text,
                        its->absence);

    const size_t gpus = gpu_count(its);
    const size_t count = any_gpu ? gpus : its->count;
    const size_t number =
        *digits != '\0' ? strtoul(digits, NULL, 10) : local_rank % (gpus > 0 ? gpus : its->count);

    if (number >= count)
        return GBS_FAIL(GBS_ERROR_DEVICE,
                        "--device %s: the numbers run from 0 to %zu; gibbsite --version lists them",
                        text, count - 1);
    *card = &its->cards[number];
    return GBS_OK;
}

static gbs_status prepare(gbs_gpu *gpu)
{
    gbs_card *card = gpu->queue.card;

    if (card->program == NULL)
        GBS_TRY(card->driver->compile(card));
    GBS_TRY(card->driver->open(&gpu->queue));
    if (!card->is_tested)
        GBS_TRY(gbs_gpu_self_test(gpu));
    card->is_tested = true;
    return GBS_OK;
}

static gbs_status open_card(gbs_context *ctx, size_t local_rank)
{
    gbs_card *card = NULL;

    GBS_TRY(choose_card(ctx->device_name, local_rank, &card));

    gbs_gpu *gpu = gbs_allocate(1, sizeof *gpu);

    if (gpu == NULL)
        return GBS_ERROR_MEMORY;
    *gpu = (gbs_gpu){{&gbs_gpu_device, card->name}, {card}};
    ctx->device = &gpu->device;

    pthread_mutex_lock(&lock);
    gbs_gpu_check(gpu, prepare(gpu));
    pthread_mutex_unlock(&lock);
    return gbs_gpu_wait(gpu);
}

gbs_status gbs_open_device(gbs_context *ctx)
{
    size_t local_rank = 0;

    ctx->device = NULL;
    ctx->device_name = ctx->device_name != NULL ? ctx->device_name : "";
    if (strcmp(ctx->device_name, "cpu") == 0)
        return GBS_OK;
    GBS_TRY(find_local_rank(ctx, &local_rank));

    const gbs_status status = open_card(ctx, local_rank);
    double failures = status != GBS_OK;

    GBS_TRY(gbs_add_up_doubles(ctx, &failures, 1));
    GBS_TRY(status);
    return failures == 0 ? GBS_OK
                         : GBS_FAIL(GBS_ERROR_DEVICE, "another rank cannot open its device");
}

void gbs_close_device(gbs_device *device)
{
    gbs_gpu *gpu = (gbs_gpu *)device;

    if (gpu == NULL)
        return;
    if (!is_forked())
        gpu->queue.card->driver->close(&gpu->queue);
    gbs_arena_release(&gpu->copies);
    free(gpu->kept.has_row);
    free(gpu->buffers);
    free(gpu);
}
