/* AVX-512. portable.c says what each operation does. */
#include <immintrin.h>

#ifndef KERNELS
#define KERNELS gbs_kernels_avx512
#define KERNELS_NAME "avx512"
#endif
#define LANES 16
#define MULTIPLY_ROWS 6 /* 24 of the 32 registers hold sums */
#define MULTIPLY_WIDTH 64
#define BYTE_WIDTH 64

#include "kernels/simd/vector.h"

INLINE vfloat fused(vfloat a, vfloat b, vfloat c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vfloat lesser(vfloat a, vfloat b)
{
    return _mm512_min_ps(a, b);
}

INLINE vfloat greater(vfloat a, vfloat b)
{
    return _mm512_max_ps(a, b);
}

INLINE vfloat root(vfloat x)
{
    return _mm512_sqrt_ps(x);
}

INLINE uint64_t bits_below(vfloat a, vfloat b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

INLINE vfloat keep(uint64_t bits, vfloat x)
{
    return _mm512_maskz_mov_ps((__mmask16)bits, x);
}

INLINE vuint multiply_wide(vuint x, uint32_t factor, vuint *high)
{
    const __m512i by = _mm512_set1_epi64(factor);
    const __m512i even = _mm512_mul_epu32((__m512i)x, by);
    const __m512i odd = _mm512_mul_epu32(_mm512_srli_epi64((__m512i)x, 32), by);

    *high = (vuint)_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_CDAB);
    return (vuint)_mm512_mask_shuffle_epi32(even, 0xAAAA, odd, _MM_PERM_CDAB);
}

INLINE vdouble fold(vfloat x)
{
    return _mm512_cvtps_pd(_mm512_castps512_ps256(x)) +
           _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1));
}

/* Lane i of a zip comes from lane i / 2 of a or of b, whose lanes count on from LANES. */
INLINE vfloat zip_from(uint32_t lane, vfloat a, vfloat b)
{
    const vuint sources = lane + (lane_numbers() >> 1) + (lane_numbers() & 1) * LANES;

    return _mm512_permutex2var_ps(a, (__m512i)sources, b);
}

INLINE vfloat zip_low(vfloat a, vfloat b)
{
    return zip_from(0, a, b);
}

INLINE vfloat zip_high(vfloat a, vfloat b)
{
    return zip_from(LANES / 2, a, b);
}

INLINE vuint zip_bytes(vuint a, vuint b, bool high)
{
    return (vuint)(high ? _mm512_unpackhi_epi8((__m512i)a, (__m512i)b)
                        : _mm512_unpacklo_epi8((__m512i)a, (__m512i)b));
}

INLINE vuint zip_shorts(vuint a, vuint b, bool high)
{
    return (vuint)(high ? _mm512_unpackhi_epi16((__m512i)a, (__m512i)b)
                        : _mm512_unpacklo_epi16((__m512i)a, (__m512i)b));
}

INLINE vshort weigh_bytes(vuint a, vuint b, uint32_t scales, bool high)
{
    return (vshort)_mm512_maddubs_epi16(_mm512_set1_epi16((short)scales),
                                        (__m512i)zip_bytes(a, b, high));
}

INLINE vuint narrow(const vuint x[4])
{
    return (vuint)_mm512_packus_epi16(_mm512_packs_epi32((__m512i)x[0], (__m512i)x[1]),
                                      _mm512_packs_epi32((__m512i)x[2], (__m512i)x[3]));
}

INLINE vuint held(vuint x)
{
#ifndef GBS_SIMDE
    __asm__("" : "+v"(x));
#endif
    return x;
}

#ifdef HAS_BYTE_PRODUCTS
/* Given the intrinsics, GCC copies each sum to another register and back. */
INLINE vuint add_pair_products(vuint sum, vuint a, vuint b)
{
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

/* The same with four bytes to a word, of which a's are unsigned. */
INLINE vuint add_byte_products(vuint sum, vuint a, vuint b)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

/* Of 64 bytes, or ones for NULL, those whose bit is on, and zeros for the others. */
INLINE vfloat bytes_where(uint64_t bits, const uint8_t *bytes)
{
    return (vfloat)(bytes != NULL ? _mm512_maskz_loadu_epi8(bits, bytes)
                                  : _mm512_maskz_set1_epi8(bits, 1));
}

INLINE size_t list_word(uint32_t *list, uint64_t word, uint32_t first)
{
    const __m512i all = (__m512i)(lane_numbers() * 0x04040404U + 0x03020100U);
    const size_t length = (size_t)__builtin_popcountll(word);
    __m512i places = _mm512_mask_compress_epi8(all, word, all);
    size_t done = 0;

    do {
        store((float *)list + done,
              (vfloat)(first + (vuint)_mm512_cvtepu8_epi32(_mm512_castsi512_si128(places))));
        places = _mm512_alignr_epi32(places, places, 4);
        done += LANES;
    } while (done < length);
    return length;
}
#else
INLINE vuint add_pair_products(vuint sum, vuint a, vuint b)
{
    return sum + (vuint)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

INLINE size_t list_word(uint32_t *list, uint64_t word, uint32_t first)
{
    size_t length = 0;

    UNROLL
    for (uint32_t bit = 0; bit < GBS_PANEL; bit += LANES) {
        const __mmask16 on = (__mmask16)(word >> bit);
        const __m512i places = (__m512i)(first + bit + lane_numbers());

        /* Merging into `places` avoids the false dependency of the zeroing form on AMD. */
        _mm512_storeu_si512(list + length, _mm512_mask_compress_epi32(places, on, places));
        length += (size_t)__builtin_popcount(on);
    }
    return length;
}
#endif

#include "kernels/body/set.h"
