/* Stands in for NVIDIA's compiler. The mock driver has the kernels already. */
#include <stdbool.h>
#include <string.h>

#ifdef HAS_TOOLKIT
#include <nvrtc.h>
#else
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
typedef int nvrtcResult;
typedef void *nvrtcProgram;
#endif

static const char code[] = "\177ELF";
static const char complaint[] = "multiplies and adds would be fused";

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                               int header_count, const char *const *headers,
                               const char *const *header_names)
{
    (void)name, (void)header_count, (void)headers, (void)header_names;
    *program = (nvrtcProgram)source;
    return 0;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *flags)
{
    bool fuses = true;

    (void)program;
    for (int i = 0; i < count; i++)
        fuses &= strcmp(flags[i], "--fmad=false") != 0;
    return fuses;
}

#define OUTPUT(getter, text)                                                                       \
    nvrtcResult getter##Size(nvrtcProgram program, size_t *size)                                   \
    {                                                                                              \
        (void)program;                                                                             \
        *size = sizeof(text);                                                                      \
        return 0;                                                                                  \
    }                                                                                              \
    nvrtcResult getter(nvrtcProgram program, char *to)                                             \
    {                                                                                              \
        (void)program;                                                                             \
        memcpy(to, text, sizeof(text));                                                            \
        return 0;                                                                                  \
    }

OUTPUT(nvrtcGetCUBIN, code)
OUTPUT(nvrtcGetProgramLog, complaint)

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program)
{
    *program = NULL;
    return 0;
}
