/* Turns the fields a stretch of slots at a time, and hands each unit's to the kernels. */
#include "units/turned.h"

#include <string.h>

enum {
    SLOTS = 4 * GBS_PANEL
};

typedef struct turned {
    _Alignas(64) float theta[SLOTS][GBS_BLOCK];
    float scratch[GBS_BLOCK][SLOTS];
    gbs_range rows, slots;
} turned;

bool gbs_can_turn(const gbs_units *units)
{
    uint32_t most = 0;

    for (size_t unit = 0; unit < units->count; unit++)
        most = units->levels[unit] > most ? units->levels[unit] : most;
    return most <= SLOTS - GBS_BLOCK;
}

/* Moves on to the next rows, from none at first. Returns false at their end. */
static bool next_block(turned *block, const gbs_units *units, const gbs_fields *fields)
{
    const size_t first = block->rows.first + block->rows.count;

    block->rows = (gbs_range){first, gbs_min(GBS_BLOCK, fields->input.rows - first)};
    block->slots = (gbs_range){0};
    for (size_t row = block->rows.count; first == 0 && row < GBS_BLOCK; row++)
        memset(block->scratch[row], 0,
               gbs_min(SLOTS, gbs_max(GBS_PANEL, units->stride)) * sizeof(float));
    return block->rows.count > 0;
}

static void turn_scratch(turned *block, float *out, size_t count)
{
    gbs_cpu()->transpose((gbs_tile){out, count, GBS_BLOCK, GBS_BLOCK},
                         (gbs_tile){block->scratch[0], GBS_BLOCK, count, SLOTS});
}

/* Units are taken in order. */
static float *theta_of(turned *block, const gbs_units *units, const gbs_fields *fields, size_t unit)
{
    const size_t slot = units->first_slot[unit];

    if (units->first_slot[unit + 1] > block->slots.first + block->slots.count) {
        const size_t first = slot - slot % GBS_BLOCK;
        const size_t count = gbs_min(SLOTS, units->stride - first);
        const float *input = fields->input.data + block->rows.first * fields->input.stride + first;

        for (size_t row = 0; row < block->rows.count; row++, input += fields->input.stride) {
            memcpy(block->scratch[row], fields->bias + first, count * sizeof(float));
            gbs_cpu()->add_row(block->scratch[row], fields->beta, input, count);
        }
        turn_scratch(block, block->theta[0], count);
        block->slots = (gbs_range){first, count};
    }
    return block->theta[slot - block->slots.first];
}

void gbs_turned_sample(const gbs_units *units, const gbs_fields *fields, const gbs_rng_key *rng,
                       gbs_values out)
{
    const gbs_kernels *cpu = gbs_cpu();
    _Alignas(64) float uniforms[GBS_PANEL][GBS_BLOCK];
    float drawn[GBS_BLOCK];
    turned block;

    for (block.rows = (gbs_range){0}; next_block(&block, units, fields);) {
        const gbs_range rows = block.rows;

        for (size_t unit = 0; unit < units->count; unit++) {
            if (unit % GBS_PANEL == 0) {
                for (size_t row = 0; row < rows.count; row++)
                    cpu->uniforms(block.scratch[row], unit, GBS_PANEL, rng, rows.first + row);
                turn_scratch(&block, uniforms[0],
                             gbs_min(GBS_PANEL, gbs_padded(units->count - unit)));
            }
            cpu->draw_levels(drawn, theta_of(&block, units, fields, unit), units->levels[unit],
                             uniforms[unit % GBS_PANEL]);
            for (size_t row = 0; row < rows.count; row++)
                gbs_indices_of(out, rows.first + row)[unit] =
                    units->first_slot[unit] + (uint32_t)(int)drawn[row];
        }
    }
}

void gbs_turned_add_log_normaliser(const gbs_units *units, const gbs_fields *fields, double *sums)
{
    turned block;

    for (block.rows = (gbs_range){0}; next_block(&block, units, fields);) {
        double totals[GBS_BLOCK] = {0};

        for (size_t unit = 0; unit < units->count; unit++)
            gbs_cpu()->add_log_totals(totals, theta_of(&block, units, fields, unit),
                                      units->levels[unit]);
        for (size_t row = 0; row < block.rows.count; row++)
            sums[block.rows.first + row] += totals[row];
    }
}
