/* Checked allocation. */
#include "base/memory.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/machine.h"

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20,
    UNCHECKED_BYTES = 16 << 20 /* between two looks at what the system has free */
};

struct gbs_arena_block {
    struct gbs_arena_block *next;
};

static size_t memory_limit;

static atomic_size_t allocated;       /* the bytes of all arenas, touched or not */
static atomic_size_t resident_before; /* of the process, when the arenas last held little */

static size_t process_limit(int resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < SIZE_MAX ? (size_t)limit.rlim_cur
                                                                         : SIZE_MAX;
}

/* It bounds what we allocate. A file that is mapped for reading is never held against it, just as
 * the system does not count one against RLIMIT_DATA. */
static void find_memory_limit(void)
{
    const long pages = sysconf(_SC_PHYS_PAGES);

    memory_limit = (size_t)fmin(0x1p62, fmin((double)(SIZE_MAX / 2), gbs_own_cgroups().bytes));
    if (pages > 0)
        memory_limit = gbs_min(memory_limit, gbs_times(pages, sysconf(_SC_PAGESIZE)));
    memory_limit = gbs_min(memory_limit, process_limit(RLIMIT_AS));
    memory_limit = gbs_min(memory_limit, process_limit(RLIMIT_DATA));
}

size_t gbs_memory_limit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_memory_limit);
    return memory_limit;
}

/* What the arenas may come to: that part of them which is in memory already, and what is free. */
static double memory_for_arenas(void)
{
    const double resident = gbs_resident_memory();

    if (allocated < UNCHECKED_BYTES)
        resident_before = (size_t)resident;

    const double touched = fmin(fmax(0, resident - (double)resident_before), (double)allocated);
    return fmin((double)gbs_memory_limit(),
                touched + fmin(gbs_free_memory(), gbs_own_cgroups().bytes - resident));
}

/* The system would grant more than it has, and kill us when we came to use it. So we check. */
gbs_status gbs_check_memory(double bytes)
{
    const double needed = (double)allocated + bytes;

    if (bytes < UNCHECKED_BYTES && (size_t)needed / UNCHECKED_BYTES == allocated / UNCHECKED_BYTES)
        return GBS_OK;

    const double most = memory_for_arenas();
    if (needed <= most)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_MEMORY,
                    "out of memory: the job needs at least %.3g GB, and %.3g GB is all there is; "
                    "use fewer rows, columns, hidden units or chains",
                    needed / 1e9, fmax(0, most) / 1e9);
}

static void *denied(size_t bytes)
{
    gbs_set_error("out of memory: the system will not grant %.3g MB more; free some memory, or "
                  "use fewer rows, columns, hidden units or chains",
                  (double)bytes / 1e6);
    return NULL;
}

void *gbs_allocate(size_t count, size_t size)
{
    if (gbs_check_memory((double)count * (double)size) != GBS_OK)
        return NULL;

    void *memory = calloc(gbs_max(count * size, 1), 1);
    return memory != NULL ? memory : denied(count * size);
}

static char *aligned_up(char *memory, size_t alignment)
{
    return memory + (alignment - (uintptr_t)memory % alignment) % alignment;
}

/* For the whole huge pages within a block. It is only advice, so failure does no harm. */
static void ask_for_huge_pages(char *memory, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    const size_t skipped = (size_t)(aligned_up(memory, HUGE_PAGE) - memory);

    if (bytes >= skipped + HUGE_PAGE)
        madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

gbs_status gbs_reserve(void *array, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return GBS_OK;

    size_t count = gbs_max(needed, gbs_times(*capacity, 2));
    void *items = NULL;

    /* Near the limit, the array grows by no more than an eighth. */
    if (gbs_check_memory((double)(count - *capacity) * (double)size) != GBS_OK) {
        count = gbs_max(needed, *capacity + *capacity / 8);
        GBS_TRY(gbs_check_memory((double)(count - *capacity) * (double)size));
    }
    memcpy(&items, array, sizeof items);
    items = realloc(items, count * size);
    if (items == NULL) {
        denied(count * size);
        return GBS_ERROR_MEMORY;
    }
    memcpy(array, &items, sizeof items);
    *capacity = count;
    return GBS_OK;
}

char *gbs_copy_text(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = gbs_allocate(size, 1);

    return copy != NULL ? memcpy(copy, text, size) : NULL;
}

void *gbs_arena_alloc(gbs_arena *arena, size_t count, size_t size)
{
    const size_t bytes = gbs_times(count, size);
    const double wanted = (double)count * (double)size;

    /* What is asked for after a failure still counts, so that the message has the whole need. */
    if (arena->failed) {
        arena->denied += wanted;
        (void)gbs_check_memory(arena->denied);
        return NULL;
    }

    struct gbs_arena_block *block =
        gbs_check_memory(wanted) == GBS_OK ? calloc(sizeof *block + CACHE_LINE + bytes, 1) : NULL;
    if (block == NULL) {
        if (gbs_check_memory(wanted) == GBS_OK)
            denied(bytes);
        arena->failed = true;
        arena->denied = wanted;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    arena->bytes += bytes;
    allocated += bytes;

    return aligned_up((char *)(block + 1), CACHE_LINE);
}

void *gbs_arena_alloc_hot(gbs_arena *arena, size_t count, size_t size)
{
    const size_t bytes = gbs_times(count, size);

    if (bytes < HUGE_PAGE / 4)
        return gbs_arena_alloc(arena, count, size);

    const size_t pages = gbs_div_ceil(bytes, HUGE_PAGE) + 1;
    char *memory = gbs_arena_alloc(arena, pages, HUGE_PAGE);
    if (memory == NULL)
        return NULL;
    ask_for_huge_pages(memory, pages * HUGE_PAGE);
    return aligned_up(memory, HUGE_PAGE);
}

void *gbs_arena_copy(gbs_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = gbs_arena_alloc(arena, count, size);

    return copy != NULL && count > 0 ? memcpy(copy, items, count * size) : copy;
}

uint32_t *gbs_numbers_below(gbs_arena *arena, size_t count)
{
    uint32_t *numbers = gbs_arena_alloc(arena, count, sizeof *numbers);

    for (size_t at = 0; numbers != NULL && at < count; at++)
        numbers[at] = (uint32_t)at;
    return numbers;
}

char *gbs_arena_text(gbs_arena *arena, const char *text)
{
    return text != NULL ? gbs_arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
}

void gbs_arena_release(gbs_arena *arena)
{
    while (arena->blocks != NULL) {
        struct gbs_arena_block *block = arena->blocks;

        arena->blocks = block->next;
        free(block);
    }
    allocated -= arena->bytes;
    *arena = (gbs_arena){0};
}
