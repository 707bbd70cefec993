/* Put before avx512.c, this turns its instructions into AVX2 through SIMDe, so that a processor
 * without AVX-512 can test it. The functions here are those that SIMDe 0.7.4 lacks. */
#ifndef GBS_TESTS_KERNELS_SIMDE_H
#define GBS_TESTS_KERNELS_SIMDE_H

#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#ifndef _mm512_cvtps_pd
#define _mm512_cvtps_pd(x) __builtin_convertvector(x, __m512d)
#endif

#undef _mm512_extractf32x8_ps
#define _mm512_extractf32x8_ps(x, half) ((__m256)_mm512_extracti64x4_epi64((__m512i)(x), half))

/* Two bits of `order` name each lane's source among its own four. */
static inline __m512i shuffle_where(__m512i others, __mmask16 where, __m512i x, int order)
{
    __v16si lanes = (__v16si)others;

    for (int i = 0; i < 16; i++)
        if (where >> i & 1)
            lanes[i] = ((__v16si)x)[i / 4 * 4 + (order >> i % 4 * 2 & 3)];
    return (__m512i)lanes;
}

#undef _mm512_mask_shuffle_epi32
#define _mm512_mask_shuffle_epi32 shuffle_where

#endif
