/* The heap is filled from its start, and emptied by a download. */
#include "device/gpu/heap.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    ALIGNMENT = 256,
    MIN_HEAP = 1 << 20,
    MAX_BLOCKS = 65535 /* which every card can launch; threads take further tasks in turn */
};

bool gbs_gpu_check(gbs_gpu *gpu, gbs_status status)
{
    if (status != GBS_OK && gpu->status == GBS_OK) {
        gpu->status = status;
        gbs_format(gpu->message, sizeof gpu->message, "%s: %s; %s", gpu->queue.card->name,
                   gbs_last_error(),
                   status == GBS_ERROR_MEMORY
                       ? "use fewer chains or hidden units, a smaller batch, or --device cpu"
                       : "use another device, or --device cpu");
    }
    return gpu->status == GBS_OK;
}

void gbs_gpu_write(gbs_gpu *gpu, gpu_at to, const void *from, size_t bytes)
{
    if (gpu->status == GBS_OK && bytes > 0)
        gbs_gpu_check(gpu, gpu->queue.card->driver->write(&gpu->queue, to, from, bytes));
}

void gbs_gpu_read(gbs_gpu *gpu, void *to, gpu_at from, size_t bytes)
{
    if (gpu->status == GBS_OK && bytes > 0)
        gbs_gpu_check(gpu, gpu->queue.card->driver->read(&gpu->queue, to, from, bytes));
}

static size_t aligned(size_t bytes)
{
    return gbs_div_ceil(bytes, ALIGNMENT) * ALIGNMENT;
}

/* Tries a heap with room to grow, then one without, and then one without the kept rows. */
static gbs_status resize(gbs_gpu *gpu, size_t needed)
{
    const size_t whole = needed + aligned(gpu->kept.bytes);
    const size_t sizes[] = {gbs_min(gpu->queue.capacity, whole + gbs_max(MIN_HEAP, needed)), whole,
                            needed};
    gbs_status status = GBS_ERROR_MEMORY;

    for (size_t i = 0; i < GBS_COUNT_OF(sizes) && status == GBS_ERROR_MEMORY; i++) {
        gpu->size = sizes[i];
        if (gpu->size <= gpu->queue.capacity)
            status = gpu->queue.card->driver->resize(&gpu->queue, gpu->size);
    }
    if (gpu->size < whole)
        gpu->kept.bytes = 0;
    return status;
}

/* The contents wait on the host, so that the card never holds two heaps. Kept rows come again. */
static gbs_status grow(gbs_gpu *gpu, size_t needed)
{
    if (needed > gpu->queue.capacity)
        return GBS_FAIL(
            GBS_ERROR_MEMORY,
            "out of memory: the job needs at least %.3g GB, and %.3g GB is all there is",
            (double)needed / 1e9, (double)gpu->queue.capacity / 1e9);

    char *saved = gbs_allocate(gpu->used, 1);

    if (saved == NULL)
        return GBS_ERROR_MEMORY;
    gbs_gpu_read(gpu, saved, 0, gpu->used);
    gbs_gpu_check(gpu, resize(gpu, needed));
    gbs_gpu_write(gpu, 0, saved, gpu->used);
    free(saved);
    if (gpu->kept.table != NULL)
        memset(gpu->kept.has_row, false, gpu->kept.table->rows);
    return GBS_OK;
}

static gpu_at take(gbs_gpu *gpu, size_t bytes)
{
    const size_t at = gbs_max(gpu->used, ALIGNMENT); /* since 0 is none */
    const size_t end = at + aligned(bytes);

    if (gpu->status == GBS_OK && end + aligned(gpu->kept.bytes) > gpu->size)
        gbs_gpu_check(gpu, grow(gpu, end));
    gpu->used = end;
    return at;
}

gpu_at gbs_gpu_kept_rows(const gbs_gpu *gpu)
{
    return (gpu->size - gpu->kept.bytes) / ALIGNMENT * ALIGNMENT;
}

static gbs_region *buffer_of(const gbs_gpu *gpu, const void *address)
{
    for (size_t i = 0; i < gpu->buffer_count; i++)
        if ((uintptr_t)address - (uintptr_t)gpu->buffers[i].host < gpu->buffers[i].bytes)
            return &gpu->buffers[i];
    return NULL;
}

void gbs_gpu_upload(gbs_gpu *gpu, void *buffer, size_t bytes)
{
    if (buffer == NULL || bytes == 0 || buffer_of(gpu, buffer) != NULL ||
        !gbs_gpu_check(gpu, gbs_reserve(&gpu->buffers, &gpu->buffer_room, gpu->buffer_count + 1,
                                        sizeof *gpu->buffers)))
        return;

    const gpu_at at = take(gpu, bytes);

    gpu->buffers[gpu->buffer_count++] = (gbs_region){buffer, bytes, .at = at};
    gbs_gpu_write(gpu, at, buffer, bytes);
}

gpu_at gbs_gpu_input(gbs_gpu *gpu, const void *address)
{
    const gbs_region *buffer = buffer_of(gpu, address);

    if (buffer == NULL && address != NULL)
        gbs_gpu_check(gpu, GBS_FAIL(GBS_ERROR_DEVICE, "a buffer was never uploaded"));
    return buffer != NULL ? buffer->at + (size_t)((const char *)address - buffer->host) : 0;
}

gpu_at gbs_gpu_output(gbs_gpu *gpu, const void *address)
{
    gbs_region *buffer = buffer_of(gpu, address);

    if (buffer != NULL)
        buffer->is_changed = true;
    return gbs_gpu_input(gpu, address);
}

gpu_at gbs_gpu_room(gbs_gpu *gpu, gbs_role role, size_t bytes)
{
    gbs_region *room = &gpu->roles[role];

    if (bytes > room->bytes)
        *room = (gbs_region){NULL, bytes, .at = take(gpu, bytes)};
    return room->at;
}

gpu_at gbs_gpu_lend(gbs_gpu *gpu, gbs_role role, const void *bytes, size_t count)
{
    gbs_region *room = &gpu->roles[role];

    if (bytes == NULL || count == 0)
        return 0;
    gbs_gpu_room(gpu, role, count);
    if (room->host == NULL)
        room->host = gbs_arena_alloc(&gpu->copies, room->bytes, 1);
    if (gbs_gpu_check(gpu, gbs_arena_status(&gpu->copies)) &&
        (count > room->held || memcmp(room->host, bytes, count) != 0)) {
        memcpy(room->host, bytes, count);
        room->held = count;
        gbs_gpu_write(gpu, room->at, bytes, count);
    }
    return room->at;
}

void gbs_gpu_launch(gbs_gpu *gpu, gpu_kernel kernel, size_t tasks, void *job, size_t size)
{
    const size_t blocks = gbs_min(MAX_BLOCKS, gbs_div_ceil(tasks, gpu->queue.lanes));

    if (gpu->status == GBS_OK && blocks > 0)
        gbs_gpu_check(gpu, gpu->queue.card->driver->launch(&gpu->queue, kernel, blocks, job, size));
}

gbs_status gbs_gpu_wait(gbs_gpu *gpu)
{
    if (gpu->status == GBS_OK && gbs_gpu_check(gpu, gpu->queue.card->driver->wait(&gpu->queue)))
        return GBS_OK;
    return GBS_FAIL(gpu->status, "%s", gpu->message);
}

gbs_status gbs_gpu_download(gbs_gpu *gpu)
{
    for (size_t i = 0; i < gpu->buffer_count; i++)
        if (gpu->buffers[i].is_changed)
            gbs_gpu_read(gpu, gpu->buffers[i].host, gpu->buffers[i].at, gpu->buffers[i].bytes);
    gpu->buffer_count = gpu->used = 0;
    memset(gpu->roles, 0, sizeof gpu->roles);
    gbs_arena_release(&gpu->copies);
    return gbs_gpu_wait(gpu);
}
