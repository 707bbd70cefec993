/* Chooses the kernels that suit this processor. */
#include "kernels/kernels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "gibbsite.h"

extern const gbs_kernels gbs_kernels_portable, gbs_kernels_avx2, gbs_kernels_avx512,
    gbs_kernels_vnni, gbs_kernels_neon;

#ifdef GBS_X86_KERNELS
static bool runs_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi");
}

static bool runs_avx512(void)
{
#ifdef GBS_SIMDE
    return runs_avx2();
#else
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#endif
}
#endif

const gbs_kernels *gbs_kernels_available(size_t index)
{
    const gbs_kernels *sets[4] = {0};
    size_t count = 0;

#ifdef GBS_X86_KERNELS
#ifndef GBS_SIMDE
    if (runs_avx512() && __builtin_cpu_supports("avx512vnni") &&
        __builtin_cpu_supports("avx512vbmi2"))
        sets[count++] = &gbs_kernels_vnni;
#endif
    if (runs_avx512())
        sets[count++] = &gbs_kernels_avx512;
    if (runs_avx2())
        sets[count++] = &gbs_kernels_avx2;
#endif
#ifdef GBS_NEON_KERNELS
    sets[count++] = &gbs_kernels_neon;
#endif
    sets[count++] = &gbs_kernels_portable;
    return index < count ? sets[index] : NULL;
}

static const gbs_kernels *choose(void)
{
    const char *wanted = getenv("GIBBSITE_KERNELS");

    for (size_t i = 0; wanted != NULL && gbs_kernels_available(i) != NULL; i++)
        if (strcmp(gbs_kernels_available(i)->name, wanted) == 0)
            return gbs_kernels_available(i);
    return gbs_kernels_available(0);
}

const gbs_kernels *gbs_cpu(void)
{
    static const gbs_kernels *_Atomic chosen;

    if (chosen == NULL)
        chosen = choose();
    return chosen;
}

const char *gbs_kernels_name(void)
{
    return gbs_cpu()->name;
}
