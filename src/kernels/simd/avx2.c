/* AVX2 with FMA. portable.c says what each operation does. */
#include <immintrin.h>

#define KERNELS gbs_kernels_avx2
#define KERNELS_NAME "avx2"
#define LANES 8
#define MULTIPLY_ROWS 6 /* 12 of the 16 registers hold sums */
#define MULTIPLY_WIDTH 16
#define BYTE_WIDTH 32

#include "kernels/simd/vector.h"

INLINE vfloat fused(vfloat a, vfloat b, vfloat c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vfloat lesser(vfloat a, vfloat b)
{
    return _mm256_min_ps(a, b);
}

INLINE vfloat greater(vfloat a, vfloat b)
{
    return _mm256_max_ps(a, b);
}

INLINE vfloat root(vfloat x)
{
    return _mm256_sqrt_ps(x);
}

INLINE uint64_t bits_below(vfloat a, vfloat b)
{
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

INLINE vfloat keep(uint64_t bits, vfloat x)
{
    const vint sign_from_bit = (vint)((uint32_t)bits << (31 - lane_numbers()));

    return (vfloat)((sign_from_bit >> 31) & (vint)x);
}

INLINE vuint multiply_wide(vuint x, uint32_t factor, vuint *high)
{
    const __m256i by = _mm256_set1_epi64x(factor);
    const __m256i even = _mm256_mul_epu32((__m256i)x, by);
    const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64((__m256i)x, 32), by);

    *high = (vuint)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xAA);
    return (vuint)_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xAA);
}

INLINE vdouble fold(vfloat x)
{
    return _mm256_cvtps_pd(_mm256_castps256_ps128(x)) +
           _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1));
}

INLINE vfloat zip_low(vfloat a, vfloat b)
{
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20);
}

INLINE vfloat zip_high(vfloat a, vfloat b)
{
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31);
}

INLINE vuint zip_bytes(vuint a, vuint b, bool high)
{
    return (vuint)(high ? _mm256_unpackhi_epi8((__m256i)a, (__m256i)b)
                        : _mm256_unpacklo_epi8((__m256i)a, (__m256i)b));
}

INLINE vuint zip_shorts(vuint a, vuint b, bool high)
{
    return (vuint)(high ? _mm256_unpackhi_epi16((__m256i)a, (__m256i)b)
                        : _mm256_unpacklo_epi16((__m256i)a, (__m256i)b));
}

INLINE vshort weigh_bytes(vuint a, vuint b, uint32_t scales, bool high)
{
    return (vshort)_mm256_maddubs_epi16(_mm256_set1_epi16((short)scales),
                                        (__m256i)zip_bytes(a, b, high));
}

INLINE vuint narrow(const vuint x[4])
{
    return (vuint)_mm256_packus_epi16(_mm256_packs_epi32((__m256i)x[0], (__m256i)x[1]),
                                      _mm256_packs_epi32((__m256i)x[2], (__m256i)x[3]));
}

INLINE vuint held(vuint x)
{
    __asm__("" : "+v"(x));
    return x;
}

INLINE vuint add_pair_products(vuint sum, vuint a, vuint b)
{
    return sum + (vuint)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

INLINE size_t list_word(uint32_t *list, uint64_t word, uint32_t first)
{
    return list_word_by_bits(list, word, first);
}

#include "kernels/body/set.h"
