/* Fields through a dense coupling. */
#include "couplings/dense.h"

void gbs_dense_push(gbs_values input, bool add, gbs_values values, gbs_lists lists,
                    gbs_panels weights)
{
    const gbs_kernels *cpu = gbs_cpu();

    for (size_t column = 0; column < weights.columns; column += GBS_PANEL) {
        gbs_tile panel = gbs_panel_at(weights, 0, column);
        gbs_tile out = gbs_tile_of(input);

        out.data += column;
        out.width = panel.width;
        if (values.form == GBS_REALS) {
            const gbs_tile reals = gbs_tile_of(values);

            panel.rows = reals.width;
            cpu->multiply(out, add, (gbs_factor){reals.data, reals.stride, 1}, panel);
        } else {
            cpu->gather(out, add, lists, panel);
        }
    }
}

void gbs_dense_add_row(float *input, float strength, gbs_panels weights, size_t row)
{
    const gbs_kernels *cpu = gbs_cpu();

    for (size_t column = 0; column < weights.columns; column += GBS_PANEL) {
        const gbs_tile part = gbs_panel_at(weights, row, column);

        cpu->add_row(input + column, strength, part.data, part.width);
    }
}

void gbs_dense_mirror_block(const gbs_coupling *coupling, gbs_range rows, size_t column)
{
    gbs_tile block = gbs_panel_at(coupling->up, rows.first, column);
    gbs_tile mirror = gbs_panel_at(coupling->down, column, rows.first - rows.first % GBS_PANEL);

    block.rows = gbs_min(block.rows, gbs_padded(rows.count));
    mirror.data += rows.first % GBS_PANEL;
    gbs_cpu()->transpose(mirror, block);
}

void gbs_dense_mirror(const gbs_coupling *coupling)
{
    for (size_t row = 0; row < coupling->up.rows; row += GBS_PANEL)
        for (size_t column = 0; column < coupling->up.columns; column += GBS_PANEL)
            gbs_dense_mirror_block(coupling, (gbs_range){row, GBS_PANEL}, column);
}
