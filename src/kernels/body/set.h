/* One set of kernels, over the operations of the file that includes this one. */
#include "kernels/body/bits.h"
#include "kernels/body/bytes.h"
#include "kernels/body/means.h"
#include "kernels/body/pairs.h"
#include "kernels/body/rows.h"
#include "kernels/body/step.h"

const gbs_kernels KERNELS = {
    .name = KERNELS_NAME,
    .gather = gather,
    .gather_bytes = gather_bytes,
#ifdef HAS_BYTE_PRODUCTS
    .multiply_bytes = multiply_bytes,
#endif
    .round_block = round_block,
    .round_means = round_means,
    .gather_means = gather_means,
    .pair_rows = pair_rows,
    .pair_columns = pair_columns,
    .multiply_pairs = multiply_pairs,
    .count_bits = count_bits,
    .multiply = multiply,
    .add_flip = add_flip,
    .transpose = transpose,
    .list_columns = list_columns,
    .list_bits = list_bits,
    .draw_bits = draw_bits,
    .sigmoid = sigmoid,
    .add_softplus = add_softplus,
    .cut_bits = cut_bits,
    .uniforms = uniforms,
    .normals = normals,
    .draw_levels = draw_levels,
    .add_log_totals = add_log_totals,
    .drop = drop,
    .exponentials = exponentials,
    .dot_bits = dot_bits,
    .dot = dot,
    .sum = sum,
    .dot_rows = dot_rows,
    .add_bits = add_bits,
    .add_row = add_row,
    .all_within = all_within,
    .distance = distance,
    .scale_row = scale_row,
    .multiply_row = multiply_row,
    .add_moments = add_moments,
    .count_equal = count_equal,
    .step = step,
};
