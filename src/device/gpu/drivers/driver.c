/* What the drivers share: the kernels' text, and loading a library. */
#include "device/gpu/drivers/driver.h"

#include <dlfcn.h>
#include <string.h>

#include "base/text.h"

#define NAME(name) #name,

const char *const gbs_gpu_kernel_names[GPU_KERNELS] = {GPU_EACH_KERNEL(NAME)};

const char gbs_gpu_source[] = {
#include "gpu_kernels.inc"
    0};

gbs_status gbs_load_library(const char *const *files, const char *const *names, void *functions)
{
    void *library = NULL;

    for (const char *const *file = files; *file != NULL && library == NULL; file++)
        library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL)
        return GBS_FAIL(GBS_ERROR_DEVICE, "%s cannot be loaded", files[0]);

    for (size_t i = 0; names[i] != NULL; i++) {
        const void *function = dlsym(library, names[i]);

        if (function == NULL)
            return GBS_FAIL(GBS_ERROR_DEVICE, "%s is too old to have %s", files[0], names[i]);
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    return GBS_OK;
}

void gbs_name_card(gbs_card *card, const char *product)
{
    gbs_format(card->name, sizeof card->name, "%s:%d (%s)", card->driver->name, card->number,
               product);
}
