/* AVX-512 with VNNI and VBMI2, as from Ice Lake and Zen 4 on. */
#define KERNELS gbs_kernels_vnni
#define KERNELS_NAME "vnni"
#define HAS_BYTE_PRODUCTS

#include "kernels/simd/avx512.c" /* NOLINT(bugprone-suspicious-include) */
