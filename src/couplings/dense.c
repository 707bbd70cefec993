/* A dense coupling's inputs, its transpose, its first weights and its tensor. */
#include "couplings/dense.h"

#include <string.h>

#include "couplings/quantized.h"
#include "couplings/rough.h"

enum {
    TALL_PANEL = 2048, /* slots, from which a panel crowds the cache */
    RUN_UNITS = 16,
    RUN_ROWS = 128
};

static gbs_status shape(gbs_coupling *coupling, gbs_arena *arena, const void *layout)
{
    const gbs_units *ends = coupling->ends;

    (void)arena, (void)layout;
    coupling->size = coupling->places = ends[0].stride * ends[1].stride;
    coupling->count = ends[0].width * ends[1].width;
    coupling->cost = gbs_input_cost(coupling, GBS_BLOCK);
    coupling->holds_twice = gbs_is_within(coupling);
    coupling->strips = gbs_words(gbs_max(ends[0].width, ends[1].width));
    gbs_dense_cut(coupling);

    if (gbs_is_within(coupling)) {
        for (size_t unit = 0; unit < ends->count; unit++)
            coupling->count -= gbs_unit_slots(ends, unit) * gbs_unit_slots(ends, unit);
        coupling->count /= 2;
    } else {
        coupling->mirror_size = coupling->size;
    }
    return GBS_OK;
}

static gbs_status shape_quantized(gbs_coupling *coupling, gbs_arena *arena, const void *layout)
{
    GBS_TRY(shape(coupling, arena, layout));
    gbs_quantized_alloc(coupling, arena);
    return GBS_OK;
}

/* Hidden bits that send to reals are seldom so few that a list would be faster. */
bool gbs_dense_is_rough(const gbs_coupling *coupling, gbs_direction direction, gbs_form form)
{
    return coupling->quantized != NULL && coupling->quantized->leads &&
           (form == GBS_REALS ||
            (form == GBS_BITS && direction == GBS_DOWN && coupling->ends->kind->form == GBS_REALS));
}

/* Whether there are many rows, each of which lists every unit's category in order. */
static bool lists_all_units(gbs_values values, gbs_lists lists)
{
    bool does = values.form == GBS_INDICES && values.rows >= RUN_ROWS;

    for (size_t row = 0; does && row < values.rows; row++)
        does = lists.length[row] == values.count &&
               (lists.ones == NULL || lists.ones[row] == values.count);
    return does;
}

/* Such rows take a few units at a time, whose common categories then stay in the nearest cache. The
 * terms keep their order. */
static void gather_by_units(const gbs_units *units, gbs_tile out, bool add, gbs_lists lists,
                            gbs_tile panel)
{
    uint32_t lengths[RUN_ROWS];

    for (size_t first = 0; first < units->count; first += RUN_UNITS) {
        const size_t end = gbs_min(first + RUN_UNITS, units->count);
        const size_t next =
            units->first_slot[gbs_min(end + RUN_UNITS, units->count)] - units->first_slot[end];
        gbs_ahead ahead = gbs_ahead_of(panel.data + units->first_slot[end] * panel.stride,
                                       next * panel.stride, NULL);

        for (size_t row = 0; row < RUN_ROWS; row++)
            lengths[row] = (uint32_t)(end - first);
        for (size_t row = 0; row < out.rows; row += RUN_ROWS, ahead = (gbs_ahead){0})
            gbs_cpu()->gather(
                (gbs_tile){out.data + row * out.stride, gbs_min(RUN_ROWS, out.rows - row),
                           out.width, out.stride},
                add || first > 0,
                (gbs_lists){lists.index + row * lists.stride + first, NULL, lengths, lists.stride},
                panel, ahead);
    }
}

void gbs_dense_input(const gbs_coupling *coupling, gbs_direction direction, gbs_values input,
                     bool add, gbs_values values, gbs_lists lists)
{
    const gbs_panels weights = gbs_dense_panels(coupling, direction);
    const gbs_kernels *cpu = gbs_cpu();

    if (values.form != GBS_REALS && gbs_coupling_is_exact(coupling)) {
        gbs_quantized_input(coupling, direction, input, add, values, lists);
        return;
    }
    if (gbs_dense_is_rough(coupling, direction, values.form)) {
        gbs_rough_input(input, add, values, weights);
        return;
    }

    const bool by_units = weights.rows >= TALL_PANEL && lists_all_units(values, lists);

    for (size_t column = 0; column < weights.columns; column += GBS_PANEL) {
        gbs_tile panel = gbs_panel_at(weights, 0, column);
        const gbs_tile out = gbs_columns_of(input, column, panel.width);

        if (values.form == GBS_REALS) {
            const gbs_tile reals = gbs_tile_of(values);

            panel.rows = reals.width;
            cpu->multiply(out, add, (gbs_factor){reals.data, reals.stride, 1}, panel,
                          gbs_next_panel(weights, column));
        } else if (by_units) {
            gather_by_units(&coupling->ends[direction], out, add, lists, panel);
        } else {
            cpu->gather(out, add, lists, panel, gbs_next_panel(weights, column));
        }
    }
}

static void flip_input(const gbs_coupling *coupling, gbs_direction direction, float *input,
                       gbs_flip flip)
{
    gbs_cpu()->add_flip(input, gbs_dense_panels(coupling, direction), flip);
}

float *gbs_dense_entry(const gbs_coupling *coupling, size_t lower, size_t upper)
{
    if (!gbs_is_within(coupling))
        return gbs_panels_entry(gbs_dense_panels(coupling, GBS_UP), lower, upper);
    if (gbs_unit_of_slot(coupling->ends, lower) == gbs_unit_of_slot(coupling->ends, upper))
        return NULL;
    return gbs_panels_entry(gbs_dense_panels(coupling, GBS_UP), gbs_min(lower, upper),
                            gbs_max(lower, upper));
}

void gbs_dense_mirror_block(const gbs_coupling *coupling, gbs_range rows, size_t column)
{
    gbs_tile block = gbs_panel_at(gbs_dense_panels(coupling, GBS_UP), rows.first, column);
    gbs_tile mirror = gbs_panel_at(gbs_dense_panels(coupling, GBS_DOWN), column,
                                   rows.first - rows.first % GBS_PANEL);

    if (gbs_is_within(coupling) && rows.first == column) {
        for (size_t row = 1; row < block.width; row++)
            for (size_t i = 0; i < row; i++)
                block.data[row * block.stride + i] = block.data[i * block.stride + row];
        return;
    }
    block.rows = gbs_min(block.rows, gbs_padded(rows.count));
    mirror.data += rows.first % GBS_PANEL;
    gbs_cpu()->transpose(mirror, block);
}

void gbs_dense_clear_loops(const gbs_coupling *coupling, size_t row, size_t column,
                           const gbs_centre sides[2])
{
    const gbs_units *units = coupling->ends;
    const gbs_tile block = gbs_panel_at(gbs_dense_panels(coupling, GBS_UP), row, column);
    size_t unit = gbs_unit_of_slot(units, row);

    for (size_t i = 0; i < gbs_min(GBS_PANEL, units->width - row); i++) {
        unit += row + i == units->first_slot[unit + 1];

        const size_t end = gbs_min(units->first_slot[unit + 1], column + block.width);

        for (size_t slot = gbs_max(units->first_slot[unit], column); slot < end; slot++) {
            float *weight = block.data + i * block.stride + (slot - column);

            if (sides != NULL) {
                sides[0].shift[i * GBS_BLOCK] -= *weight * sides[1].mean[slot - column];
                sides[1].shift[slot - column] -= *weight * sides[0].mean[i];
            }
            *weight = 0;
        }
    }
}

static size_t diagonal_column(const gbs_coupling *coupling, size_t row)
{
    return gbs_is_within(coupling) ? row : 0;
}

void gbs_dense_refresh(const gbs_coupling *coupling)
{
    for (size_t row = 0; row < coupling->ends[0].stride; row += GBS_PANEL) {
        for (size_t column = diagonal_column(coupling, row); column < coupling->ends[1].stride;
             column += GBS_PANEL) {
            if (gbs_is_within(coupling))
                gbs_dense_clear_loops(coupling, row, column, NULL);
            gbs_dense_mirror_block(coupling, (gbs_range){row, GBS_PANEL}, column);
        }
    }
    if (coupling->quantized != NULL)
        gbs_quantized_refresh(coupling);
}

/* The strips take each panel of residuals in turn, while it is in cache. */
static void add_residuals(const gbs_coupling *sums, gbs_range strips, const gbs_values values[2],
                          const gbs_values residuals[2], gbs_outer *scratch)
{
    for (gbs_direction from = GBS_UP; from <= gbs_last_direction(sums); from++) {
        const gbs_panels panels = gbs_dense_panels(sums, from);
        const gbs_outer_term term = {values[from]};
        const size_t end = gbs_min(strips.first + strips.count, gbs_words(sums->ends[from].width));

        for (size_t strip = strips.first; strip < end; strip++)
            gbs_outer_begin(&scratch[strip - strips.first], &sums->ends[from], strip * GBS_PANEL,
                            &term, 1);
        for (size_t column = 0; column < panels.columns; column += GBS_PANEL)
            for (size_t strip = strips.first; strip < end; strip++)
                gbs_outer_add(&scratch[strip - strips.first], (gbs_weighted){residuals[1 - from]},
                              column, gbs_panel_at(panels, strip * GBS_PANEL, column));
    }
}

/* weights += the transpose of their mirror. */
static void fold(const gbs_coupling *coupling)
{
    const gbs_kernels *cpu = gbs_cpu();
    _Alignas(64) float turned[GBS_PANEL * GBS_PANEL];

    for (size_t row = 0; row < coupling->ends[0].stride; row += GBS_PANEL) {
        for (size_t column = diagonal_column(coupling, row); column < coupling->ends[1].stride;
             column += GBS_PANEL) {
            const gbs_tile block = gbs_panel_at(gbs_dense_panels(coupling, GBS_UP), row, column);
            gbs_tile mirror = gbs_panel_at(gbs_dense_panels(coupling, GBS_DOWN), column, row);

            mirror.rows = block.width;
            cpu->transpose((gbs_tile){turned, mirror.width, block.width, block.width}, mirror);
            cpu->add_row(block.data, 1, turned, mirror.width * block.width);
        }
    }
}

/* Row by row. Within a group, a row starts after its own unit. */
static void pack(const gbs_coupling *coupling, float *vector, bool unpacks)
{
    const gbs_units *ends = coupling->ends;

    for (size_t row = 0; row < ends[0].width; row++) {
        size_t column =
            gbs_is_within(coupling) ? ends->first_slot[gbs_unit_of_slot(ends, row) + 1] : 0;

        while (column < ends[1].width) {
            const size_t count = gbs_min(GBS_PANEL - column % GBS_PANEL, ends[1].width - column);
            float *weights = gbs_panels_entry(gbs_dense_panels(coupling, GBS_UP), row, column);

            memcpy(unpacks ? weights : vector, unpacks ? vector : weights, count * sizeof(float));
            vector += count;
            column += count;
        }
    }
}

static gbs_weight_place place(const gbs_coupling *coupling, size_t number)
{
    const gbs_panels weights = gbs_dense_panels(coupling, GBS_UP);
    const size_t row = number / weights.columns;
    const size_t column = number % weights.columns;

    return (gbs_weight_place){{row, column},
                              (size_t)(gbs_panels_entry(weights, row, column) - weights.data)};
}

void gbs_draw_tile(gbs_tile tile, size_t first_column, gbs_rng_key rng, float deviation)
{
    float normals[GBS_PANEL];

    for (size_t row = 0; row < tile.rows; row++) {
        for (size_t column = 0; column < tile.width; column++) {
            if (column % GBS_PANEL == 0)
                gbs_cpu()->normals(normals, first_column + column, GBS_PANEL, &rng, row);
            tile.data[row * tile.stride + column] = deviation * normals[column % GBS_PANEL];
        }
    }
}

void gbs_dense_draw_rows(const gbs_coupling *coupling, gbs_rng_key rng, float deviation,
                         size_t rows)
{
    for (size_t column = 0; column < coupling->ends[1].width; column += GBS_PANEL) {
        gbs_tile tile = gbs_panel_at(gbs_dense_panels(coupling, GBS_UP), rng.row, column);

        tile.rows = rows;
        tile.width = gbs_min(GBS_PANEL, coupling->ends[1].width - column);
        gbs_draw_tile(tile, column, rng, deviation);
    }
}

static void init(const gbs_coupling *coupling, gbs_rng_key rng, float deviation)
{
    gbs_dense_draw_rows(coupling, rng, deviation, coupling->ends[0].width);
}

gbs_status gbs_dense_visit(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                           const char *name, size_t parts, size_t rows)
{
    const gbs_panels weights = gbs_dense_panels(coupling, GBS_UP);
    const size_t lower = parts * rows;
    const size_t upper = coupling->ends[1].width;
    const bool turned = coupling->turned;
    float *stored = NULL;

    GBS_TRY(
        gbs_visit_matrix(visitor, name, turned ? lower : upper, turned ? upper : lower, &stored));
    for (size_t column = 0; column < upper; column++)
        for (size_t part = 0, row = 0; part < parts; part++)
            for (size_t i = 0; i < rows; i++, row++)
                gbs_visit_entries(visitor,
                                  gbs_panels_entry(weights, part * gbs_padded(rows) + i, column),
                                  stored + (turned ? row * upper + column : column * lower + row),
                                  sizeof *stored);
    return GBS_OK;
}

static gbs_status tensors(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                          const char *prefix, const char *name)
{
    (void)prefix;
    return gbs_dense_visit(coupling, visitor, name, 1, coupling->ends[0].width);
}

#define DENSE_OPS                                                                                  \
    gbs_dense_input, flip_input, gbs_entry_weight, gbs_dense_add_gradient, gbs_dense_entry, place, \
        .refresh = gbs_dense_refresh, init, tensors, gbs_dense_step, gbs_dense_end_step,           \
        add_residuals, fold, pack

const gbs_coupling_ops gbs_dense = {shape, DENSE_OPS};
const gbs_coupling_ops gbs_quantized_dense = {shape_quantized, DENSE_OPS};
