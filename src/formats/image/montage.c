/* Tables as grids of pictures. */
#include "formats/image/montage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/arrays/array.h"
#include "formats/table/mapping.h"

enum {
    COMFORTABLE_SIDE = 640, /* pixels: easy to see, and within any window */
    MAX_ZOOM = 32,          /* a cell of this size is already a plain square */
    WIDEST_GAP = 4,         /* pixels: a line, which nobody takes for a cell */
    GAP_TONE = 64,          /* unlike the black of samples, and the mid-grey of filters */
    NOTE_NUMBERS = 9,
    LARGEST_IN_NOTE = INT32_MAX /* no side of a PNG is longer */
};

static const uint8_t missing_colour[GBS_RGB] = {GBS_WHITE, 0, GBS_WHITE}; /* magenta */

/* Tiles fill the grid line by line, and their cells are the table's cells in order. */
typedef struct montage {
    gbs_picture tile;
    size_t count, across;
    size_t zoom, gap; /* in pixels: the side of a cell, and the space around a tile */
    bool is_matrix;   /* the one tile is the whole table */
    bool has_missing;
} montage;

/* ---- Geometry -------------------------------------------------------------------------------- */

static size_t canvas_side(const montage *plan, size_t tiles, size_t cells)
{
    const size_t side = gbs_times(tiles, gbs_times(cells, plan->zoom) + plan->gap);

    return gbs_min(side, SIZE_MAX - plan->gap) + plan->gap;
}

static gbs_picture canvas_shape(const montage *plan)
{
    return (gbs_picture){
        .height = canvas_side(plan, gbs_div_ceil(plan->count, plan->across), plan->tile.height),
        .width = canvas_side(plan, plan->across, plan->tile.width),
        .channels = plan->has_missing ? GBS_RGB : plan->tile.channels,
    };
}

static size_t table_rows(const montage *plan)
{
    return plan->is_matrix ? plan->tile.height : plan->count;
}

static size_t lines_in_row(const montage *plan)
{
    return plan->is_matrix ? 1 : plan->tile.height;
}

/* The first pixel of a line of cells. Lines are counted through all the tiles. */
static uint8_t *line_start(const gbs_canvas *canvas, const montage *plan, size_t line)
{
    const size_t tile = line / plan->tile.height;
    const size_t top = canvas_side(plan, tile / plan->across, plan->tile.height) +
                       line % plan->tile.height * plan->zoom;
    const size_t left = canvas_side(plan, tile % plan->across, plan->tile.width);

    return canvas->pixels + (top * canvas->shape.width + left) * canvas->shape.channels;
}

gbs_status gbs_canvas_allocate(gbs_canvas *canvas)
{
    canvas->pixels = gbs_allocate(gbs_picture_cells(canvas->shape), 1);
    return canvas->pixels != NULL ? GBS_OK : GBS_ERROR_MEMORY;
}

/* ---- Planning -------------------------------------------------------------------------------- */

static void choose_tile(const gbs_table *table, montage *plan)
{
    const size_t side = (size_t)llround(sqrt((double)table->columns));

    plan->count = table->rows;
    plan->tile = table->picture;
    if (plan->tile.height * plan->tile.width * plan->tile.channels == table->columns)
        return;

    plan->tile = (gbs_picture){side, side, GBS_GREY};
    plan->is_matrix = side * side != table->columns || side == 1;
    if (plan->is_matrix) {
        plan->count = 1;
        plan->tile = (gbs_picture){table->rows, table->columns, GBS_GREY};
    }
}

/* Makes the canvas nearly square, and large enough to see. */
static void arrange(montage *plan)
{
    const double aspect = (double)plan->tile.height / (double)plan->tile.width;

    plan->across = gbs_min(plan->count, (size_t)ceil(sqrt((double)plan->count * aspect)));
    plan->zoom = 1;

    const gbs_picture bare = canvas_shape(plan);
    const size_t zoom = COMFORTABLE_SIDE / gbs_max(bare.height, bare.width);

    plan->zoom = gbs_min(gbs_max(zoom, 1), MAX_ZOOM);
    plan->gap = plan->count > 1 ? gbs_min(1 + plan->zoom / 2, WIDEST_GAP) : 0;
}

/* The values that are drawn black and white. */
typedef struct tones {
    double black, white;
} tones;

static tones choose_tones(const gbs_table *table, double least, double most)
{
    const double extent = fmax(-least, most);
    const bool looks_like_pixels =
        gbs_narrow_type(table) == GBS_CELLS_BYTE && most > GBS_WHITE / 2.0;

    if (table->white > 0)
        return (tones){0, table->white};
    if (least < 0)
        return (tones){-extent, extent};
    if (most <= table->divisor)
        return (tones){0, table->divisor};
    return (tones){0, looks_like_pixels ? GBS_WHITE : most};
}

static tones survey(const gbs_table *table, montage *plan)
{
    const size_t stored =
        table->row_start != NULL ? table->entry_count : table->rows * table->columns;
    double least = 0;
    double most = 0;

    for (size_t at = 0; at < stored; at++) {
        const double number = gbs_table_stored(table, at);

        plan->has_missing |= isnan(number) != 0;
        if (isfinite(number)) {
            least = number < least ? number : least;
            most = number > most ? number : most;
        }
    }
    return choose_tones(table, least, most);
}

/* ---- Drawing --------------------------------------------------------------------------------- */

static void colour_of(const montage *plan, tones scale, const double *cell, uint8_t colour[GBS_RGB])
{
    bool is_missing_cell = false;

    for (size_t channel = 0; channel < GBS_RGB; channel++) {
        const double number = cell[plan->tile.channels == GBS_RGB ? channel : 0];
        const double light = (number - scale.black) / (scale.white - scale.black);

        is_missing_cell |= isnan(number) != 0;
        colour[channel] = light > 0 ? (uint8_t)lround(fmin(light, 1) * GBS_WHITE) : 0;
    }
    if (is_missing_cell)
        memcpy(colour, missing_colour, GBS_RGB);
    else if (plan->has_missing && memcmp(colour, missing_colour, GBS_RGB) == 0)
        colour[1]++; /* true magenta must not read back as a missing cell */
}

static void draw_line(const gbs_canvas *canvas, const montage *plan, tones scale, size_t line,
                      const double *cells)
{
    const size_t channels = canvas->shape.channels;
    uint8_t *const start = line_start(canvas, plan, line);
    uint8_t *pixel = start;

    for (size_t x = 0; x < plan->tile.width; x++) {
        uint8_t colour[GBS_RGB];

        colour_of(plan, scale, cells + x * plan->tile.channels, colour);
        for (size_t copy = 0; copy < plan->zoom; copy++, pixel += channels)
            memcpy(pixel, colour, channels);
    }
    for (size_t copy = 1; copy < plan->zoom; copy++)
        memcpy(start + copy * canvas->shape.width * channels, start, (size_t)(pixel - start));
}

static gbs_status draw_rows(const gbs_table *table, const montage *plan, tones scale,
                            const gbs_canvas *canvas)
{
    const size_t lines = lines_in_row(plan);
    double *cells = gbs_allocate(table->columns, sizeof *cells);

    if (cells == NULL)
        return GBS_ERROR_MEMORY;
    for (size_t row = 0; row < table->rows; row++) {
        gbs_table_get_row(table, row, cells);
        for (size_t y = 0; y < lines; y++)
            draw_line(canvas, plan, scale, row * lines + y, cells + y * table->columns / lines);
    }
    free(cells);
    return GBS_OK;
}

static void write_note(const montage *plan, gbs_canvas *canvas)
{
    gbs_format(canvas->note, sizeof canvas->note,
               "height=%zu width=%zu channels=%zu count=%zu across=%zu zoom=%zu gap=%zu "
               "matrix=%d holes=%d",
               plan->tile.height, plan->tile.width, plan->tile.channels, plan->count, plan->across,
               plan->zoom, plan->gap, plan->is_matrix, plan->has_missing);
}

gbs_status gbs_montage_draw(const gbs_table *table, gbs_canvas *canvas)
{
    montage plan = {0};

    if (table->rows == 0 || table->columns == 0)
        return GBS_FAIL(GBS_ERROR_DATA, "an empty table makes no picture; write .csv instead");
    GBS_TRY(gbs_require_numbers(table, "a picture"));
    choose_tile(table, &plan);
    arrange(&plan);

    const tones scale = survey(table, &plan);

    write_note(&plan, canvas);
    canvas->shape = canvas_shape(&plan);
    GBS_TRY(gbs_canvas_allocate(canvas));
    memset(canvas->pixels, GAP_TONE, gbs_picture_cells(canvas->shape));
    return draw_rows(table, &plan, scale, canvas);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static bool parse_note(const char *note, montage *plan)
{
    size_t n[NOTE_NUMBERS];

    for (size_t at = 0; at < NOTE_NUMBERS; at++) {
        note = strchr(note, '=');
        if (note == NULL)
            return false;
        n[at] = strtoull(++note, NULL, 10);
        if (n[at] > LARGEST_IN_NOTE)
            return false;
    }
    *plan = (montage){{n[0], n[1], n[2]}, n[3], n[4], n[5], n[6], n[7] != 0, n[8] != 0};
    return true;
}

/* An editor may crop or recolour a picture, and keep its note. */
static bool fits(const montage *plan, const gbs_canvas *canvas)
{
    if (plan->tile.height == 0 || plan->tile.width == 0 || plan->count == 0 || plan->across == 0 ||
        plan->zoom == 0)
        return false;
    if (plan->tile.channels != GBS_GREY && plan->tile.channels != GBS_RGB)
        return false;

    const gbs_picture shape = canvas_shape(plan);
    return memcmp(&shape, &canvas->shape, sizeof shape) == 0;
}

bool gbs_is_montage(const gbs_canvas *canvas)
{
    montage plan;

    return parse_note(canvas->note, &plan) && fits(&plan, canvas);
}

static void read_line(const gbs_canvas *canvas, const montage *plan, size_t line, gbs_table *table)
{
    const uint8_t *pixel = line_start(canvas, plan, line);
    size_t at = line * plan->tile.width * plan->tile.channels;

    for (size_t x = 0; x < plan->tile.width; x++) {
        const bool is_missing_cell =
            plan->has_missing && memcmp(pixel, missing_colour, GBS_RGB) == 0;

        for (size_t channel = 0; channel < plan->tile.channels; channel++, at++) {
            if (plan->has_missing)
                ((float *)table->cells)[at] = is_missing_cell ? NAN : (float)pixel[channel];
            else
                ((uint8_t *)table->cells)[at] = pixel[channel];
        }
        pixel += plan->zoom * canvas->shape.channels;
    }
}

gbs_status gbs_montage_read(const gbs_canvas *canvas, const char *origin, gbs_table **table)
{
    montage plan;

    if (!parse_note(canvas->note, &plan) || !fits(&plan, canvas))
        plan = (montage){.tile = canvas->shape, .count = 1, .across = 1, .zoom = 1};

    const size_t rows = table_rows(&plan);
    const size_t lines = lines_in_row(&plan);

    GBS_TRY(gbs_table_create(origin, rows, lines * plan.tile.width * plan.tile.channels,
                             plan.has_missing ? GBS_CELLS_FLOAT : GBS_CELLS_BYTE, table));
    for (size_t line = 0; line < rows * lines; line++)
        read_line(canvas, &plan, line, *table);

    (*table)->divisor = GBS_WHITE;
    (*table)->white = GBS_WHITE;
    if (!plan.is_matrix)
        (*table)->picture = plan.tile;
    return GBS_OK;
}
