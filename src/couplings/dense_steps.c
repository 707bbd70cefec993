/* A dense coupling goes through gradient, step and transpose a tile at a time, while that is in
 * cache. So the whole gradient never exists, unless ranks must add it up. */
#include "couplings/dense.h"
#include "couplings/quantized.h"

enum {
    TILE_SHIFTS =
        GBS_PANEL + GBS_TILE_COLUMNS /* what centring takes from the biases on each side */
};

typedef struct tile {
    size_t row, column, end;
} tile;

/* A symmetric coupling has tiles from its diagonal on. */
static size_t tiles_across(const gbs_coupling *coupling, size_t row)
{
    return gbs_div_ceil(coupling->ends[1].stride - (gbs_is_within(coupling) ? row : 0),
                        GBS_TILE_COLUMNS);
}

void gbs_dense_cut(gbs_coupling *coupling)
{
    coupling->tiles = 0;
    for (size_t row = 0; row < coupling->ends[0].stride; row += GBS_PANEL)
        coupling->tiles += tiles_across(coupling, row);
    coupling->step_scratch = coupling->tiles * TILE_SHIFTS;
}

static tile tile_at(const gbs_coupling *coupling, size_t number)
{
    size_t row = gbs_is_within(coupling) ? 0 : number / tiles_across(coupling, 0) * GBS_PANEL;

    number -= row / GBS_PANEL * tiles_across(coupling, 0);
    for (; number >= tiles_across(coupling, row); row += GBS_PANEL)
        number -= tiles_across(coupling, row);

    const size_t column = (gbs_is_within(coupling) ? row : 0) + number * GBS_TILE_COLUMNS;
    return (tile){row, column, gbs_min(column + GBS_TILE_COLUMNS, coupling->ends[1].stride)};
}

/* The block that `outer` is at, in a buffer that is laid out like the weights. */
static gbs_tile block_in(float *buffer, const gbs_coupling *coupling, const gbs_outer *outer,
                         size_t column)
{
    gbs_tile block =
        gbs_panel_at((gbs_panels){buffer, coupling->ends[0].stride, coupling->ends[1].stride},
                     outer->first_slot, column);

    block.rows = outer->slots;
    return block;
}

void gbs_dense_add_gradient(const gbs_coupling *coupling, size_t number,
                            const gbs_statistics *statistics, gbs_outer outer, float *sums)
{
    const tile at = tile_at(coupling, number);

    gbs_outer_begin(&outer, coupling->ends, at.row, statistics->terms, statistics->term_count);
    for (size_t column = at.column; column < at.end; column += GBS_PANEL)
        gbs_outer_add(&outer, statistics->upper, column, block_in(sums, coupling, &outer, column));
}

static void fetch_slots_on(const gbs_ahead *blocks, const gbs_outer *outer)
{
    for (size_t row = 0; row < outer->slots; row++) {
        for (const gbs_ahead *block = blocks; outer->rows_on.length[row] > 0 && block != NULL;
             block = block->then) {
            const size_t width = (size_t)(block->end - block->next) / outer->slots;

            for (size_t at = 0; at < width; at += GBS_BLOCK)
                __builtin_prefetch(block->next + row * width + at, 1, 2);
        }
    }
}

/* Meanwhile, the block's weights and the optimiser's memory of them come into cache. */
static gbs_tile find_gradient(const gbs_coupling *coupling, const gbs_weight_step *step,
                              const gbs_outer *outer, gbs_range columns)
{
    gbs_ahead aheads[3 * GBS_OUTER_COLUMNS / GBS_PANEL];
    size_t count = 0;

    aheads[0] = (gbs_ahead){0};
    for (size_t column = columns.first; column < columns.first + columns.count;
         column += GBS_PANEL) {
        const gbs_stepped block = gbs_stepped_at(
            coupling, step, block_in(coupling->weights, coupling, outer, column), (gbs_tile){0});
        const float *const parts[] = {block.values.data, block.first, block.second};

        for (size_t i = 0; i < GBS_COUNT_OF(parts) && parts[i] != NULL; i++, count++)
            aheads[count] =
                gbs_ahead_of(parts[i], block.values.rows * block.values.stride, aheads + count + 1);
    }
    aheads[gbs_max(count, 1) - 1].then = NULL;
    if (step->statistics.waits != NULL) {
        fetch_slots_on(aheads, outer);
        aheads[0] = (gbs_ahead){0};
    }
    return gbs_outer_block(outer, step->statistics.upper, columns.first, aheads[0]);
}

/* While quantized weights lead, only means need the floats' transpose. */
static void pass_on(const gbs_coupling *coupling, const gbs_weight_step *step, gbs_range rows,
                    size_t column)
{
    const bool leads = gbs_coupling_is_exact(coupling) && coupling->quantized->leads;

    if (leads && rows.count > 0)
        gbs_quantized_copy_block(coupling, rows.first - rows.first % GBS_PANEL, column);
    if (!leads || step->needs_mirror)
        gbs_dense_mirror_block(coupling, rows, column);
}

static gbs_centre centre_at(const gbs_weight_step *step, size_t end, size_t slot, float *shift)
{
    return (gbs_centre){step->centres[end] + slot, step->bias_gradients[end] + slot, shift};
}

/* One step that stands for `wait` of them, of which one has a gradient. The gradient is to be
 * scaled by `*scale`, which keeps Adam's mean square what all those steps would leave. */
static gbs_rule rule_after(gbs_rule rule, bool is_adam, float wait, float *scale)
{
    const float square_memory = powf(rule.square_memory, wait);
    const float shrink = fminf(1, rule.rate * rule.l2); /* which compounds under SGD */
    const float l2 =
        is_adam || shrink == 0 ? rule.l2 * wait : -expm1f(wait * log1pf(-shrink)) / rule.rate;

    *scale = is_adam ? sqrtf((1 - rule.square_memory) / (1 - square_memory)) : 1;
    return (gbs_rule){rule.rate / *scale, powf(rule.momentum, wait), square_memory,
                      rule.l1 * wait * *scale, l2 * *scale};
}

static void step_slots_on(const gbs_stepped *block, const gbs_rule *rule, const gbs_centre sides[2],
                          const gbs_outer *outer, const float *waits)
{
    const gbs_kernels *cpu = gbs_cpu();

    for (size_t row = 0; row < block->values.rows; row++) {
        const size_t at = row * block->values.stride;
        float scale = 1;

        if (outer->rows_on.length[row] == 0)
            continue;

        const gbs_rule own = rule_after(*rule, block->second != NULL, waits[row], &scale);
        const gbs_stepped one = {{block->values.data + at, 1, block->values.width},
                                 block->first != NULL ? block->first + at : NULL,
                                 block->second != NULL ? block->second + at : NULL,
                                 {block->gradient.data + row * block->gradient.stride}};

        cpu->scale_row(one.gradient.data, scale, block->values.width);
        if (sides == NULL)
            cpu->step(&one, &own, NULL);
        else
            cpu->step(&one, &own,
                      (gbs_centre[]){{sides->mean + row, &(float){scale * sides->gradient[row]},
                                      sides->shift + row * GBS_BLOCK},
                                     sides[1]});
    }
}

void gbs_dense_step(const gbs_coupling *coupling, size_t number, const gbs_weight_step *step,
                    gbs_outer outer)
{
    const gbs_statistics *statistics = &step->statistics;
    const tile at = tile_at(coupling, number);
    const bool centred = step->centres[0] != NULL;
    const bool sized = step->sizes_rows && gbs_is_continuous(statistics->lower->kind);
    float *row_shift = step->scratch + number * TILE_SHIFTS;
    float *column_shift = row_shift + GBS_PANEL;
    _Alignas(64) float lane_shifts[GBS_PANEL][GBS_BLOCK];
    float sizes[GBS_PANEL];
    gbs_rule rule = step->rule;

    rule.rate /= step->rate_divisor;
    gbs_outer_begin(&outer, coupling->ends, at.row, statistics->terms,
                    step->summed == NULL ? statistics->term_count : 0);

    /* Under plain SGD, the weights of a slot that is off in every row stay as they are. */
    if (!centred && step->first == NULL && rule.l1 == 0 && rule.l2 == 0 &&
        !gbs_is_within(coupling) && step->summed == NULL)
        gbs_outer_trim(&outer);

    for (size_t row = 0; sized && row < outer.slots; row++)
        sizes[row] = gbs_unit_size(statistics->lower, at.row + row);
    if (centred) {
        memset(lane_shifts, 0, sizeof lane_shifts);
        memset(row_shift, 0, TILE_SHIFTS * sizeof(float));
    }

    const size_t width = gbs_outer_width(&outer, statistics->upper);
    gbs_tile gradient = {0};

    for (size_t column = at.column; column < at.end; column += GBS_PANEL) {
        gbs_stepped block = gbs_stepped_at(
            coupling, step, block_in(coupling->weights, coupling, &outer, column), (gbs_tile){0});
        gbs_centre sides[2];

        if (step->summed != NULL)
            gradient = block_in(step->summed, coupling, &outer, column);
        else if ((column - at.column) % width == 0)
            gradient = find_gradient(coupling, step, &outer,
                                     (gbs_range){column, gbs_min(width, at.end - column)});
        else
            gradient.data += GBS_PANEL;
        block.gradient = gradient;
        block.row_sizes = sized ? sizes : NULL;
        if (centred) {
            sides[0] = centre_at(step, 0, at.row, lane_shifts[0]);
            sides[1] = centre_at(step, 1, column, column_shift + (column - at.column));
        }

        if (statistics->waits != NULL) {
            step_slots_on(&block, &rule, centred ? sides : NULL, &outer,
                          statistics->waits + outer.first_slot);
            continue;
        }
        gbs_cpu()->step(&block, &rule, centred ? sides : NULL);
        if (gbs_is_within(coupling))
            gbs_dense_clear_loops(coupling, at.row, column, centred ? sides : NULL);
        pass_on(coupling, step, (gbs_range){outer.first_slot, outer.slots}, column);
    }

    /* A block on the diagonal holds each of its pairs twice, so its rows' shifts are the whole. */
    if (centred && gbs_is_within(coupling) && at.row == at.column)
        memset(column_shift, 0, GBS_PANEL * sizeof(float));
    for (size_t row = 0; centred && row < GBS_PANEL; row++)
        for (size_t lane = 0; lane < GBS_BLOCK; lane++)
            row_shift[row] += lane_shifts[row][lane];
}

void gbs_dense_end_step(const gbs_coupling *coupling, const gbs_weight_step *step)
{
    gbs_quantized *quantized = coupling->quantized;

    if (gbs_coupling_is_exact(coupling) && quantized->leads) {
        gbs_quantized_widen(coupling);
        if (!quantized->in_use)
            gbs_dense_refresh(coupling);
    } else if (quantized != NULL) {
        quantized->in_use = false;
    }
    gbs_dense_shift_biases(coupling, step);
}

void gbs_dense_shift_biases(const gbs_coupling *coupling, const gbs_weight_step *step)
{
    for (size_t number = 0; step->centres[0] != NULL && number < coupling->tiles; number++) {
        const tile at = tile_at(coupling, number);
        const float *shifts = step->scratch + number * TILE_SHIFTS;

        gbs_cpu()->add_row(step->biases[0] + at.row, -1, shifts,
                           gbs_min(GBS_PANEL, coupling->ends[0].stride - at.row));
        gbs_cpu()->add_row(step->biases[1] + at.column, -1, shifts + GBS_PANEL, at.end - at.column);
    }
}
