/* The jobs `denoise` and `impute`: each picture is taken apart into luminance and two opponent
 * colours, which are mended one by one. */
#include <string.h>

#include "formats/table_files.h"
#include "models/patches/epll.h"
#include "models/patches/pictures.h"

enum {
    UNCLIPPING_STEPS = 8 /* each at least halves the error */
};

/* The rows are orthogonal, and all of length 1 / sqrt(3). So each channel has independent noise,
 * of that share of the picture's. */
static const double opponents[GBS_RGB][GBS_RGB] = {
    {1.0 / 3, 1.0 / 3, 1.0 / 3},
    {0.40824829046386302, 0, -0.40824829046386302},
    {0.23570226039551584, -0.47140452079103168, 0.23570226039551584}};

typedef struct mending {
    gbs_job *job;
    bool inpaints;
    gbs_photo *photos;
    gbs_table *own_mask;
    const gbs_table *mask; /* or NULL */
    uint8_t *holes;        /* of the picture at hand */
    size_t filled;
    gbs_epll epll;
} mending;

static size_t pixels_of(const gbs_photo *photo)
{
    return photo->shape.height * photo->shape.width;
}

/* ---- Channels -------------------------------------------------------------------------------- */

static double mix(const gbs_photo *photo, size_t channel, size_t colour)
{
    return photo->shape.channels == GBS_RGB ? opponents[channel][colour] : 1;
}

/* A picture that is smaller than a patch is continued by its mirror images. */
static size_t reflected(size_t place, size_t length)
{
    place %= 2 * length;
    return place < length ? place : 2 * length - 1 - place;
}

static void load_channel(const mending *work, const gbs_photo *photo, size_t channel)
{
    const gbs_epll *epll = &work->epll;

    for (size_t at = 0; at < epll->height * epll->width; at++) {
        const size_t pixel = reflected(at / epll->width, photo->shape.height) * photo->shape.width +
                             reflected(at % epll->width, photo->shape.width);
        double tone = 0;

        for (size_t colour = 0; colour < photo->shape.channels; colour++)
            tone += mix(photo, channel, colour) * gbs_tone(photo, pixel, colour);
        epll->tones[at] = (float)(tone / photo->white);
        if (work->inpaints)
            epll->holes[at] = work->holes[pixel];
    }
}

static void add_channel(const gbs_epll *epll, const gbs_photo *photo, size_t channel, float *cells)
{
    const gbs_picture shape = photo->shape;
    const double scale = photo->white * (double)shape.channels;

    for (size_t y = 0; y < shape.height; y++)
        for (size_t x = 0; x < shape.width; x++)
            for (size_t colour = 0; colour < shape.channels; colour++)
                *cells++ +=
                    (float)(scale * mix(photo, channel, colour) * epll->tones[y * epll->width + x]);
}

static gbs_status mend_channels(mending *work, size_t row, float *cells)
{
    const gbs_photo *photo = &work->photos[row];
    const size_t channels = photo->shape.channels;
    const double noise = work->job->config->noise / photo->white / sqrt((double)channels);
    gbs_epll *epll = &work->epll;

    for (size_t channel = 0; channel < channels; channel++) {
        epll->channel = row * channels + channel;
        load_channel(work, photo, channel);
        GBS_TRY(work->inpaints ? gbs_epll_inpaint(epll) : gbs_epll_denoise(epll, noise));
        add_channel(epll, photo, channel, cells);
    }
    return GBS_OK;
}

/* ---- Noise ----------------------------------------------------------------------------------- */

/* The mean of the part of Gaussian noise that lies beyond `room`. */
static double overshoot(double room, double noise)
{
    const double z = room / noise;

    return z > 4 ? 0 : noise * (exp(-z * z / 2) / sqrt(2 * M_PI) - z * erfc(z / M_SQRT2) / 2);
}

/* Noise that was cut off at black or white has pulled the mean towards grey. This finds the tones
 * that would have the mended ones as their means. */
static void unclip(const gbs_photo *photo, double noise, float *cells)
{
    const size_t count = gbs_picture_cells(photo->shape);
    bool has_black = false;
    bool has_white = false;

    for (size_t at = 0; at < count; at++) {
        const double tone = gbs_table_stored(photo->table, photo->first + at);

        if (tone < 0 || tone > photo->white)
            return;
        has_black |= tone == 0;
        has_white |= tone == photo->white;
    }
    for (size_t at = 0; at < count; at++) {
        double tone = cells[at];

        for (size_t step = 0; step < UNCLIPPING_STEPS; step++) {
            tone = cells[at] - (has_black ? overshoot(tone, noise) : 0) +
                   (has_white ? overshoot(photo->white - tone, noise) : 0);
            tone = tone > 0 ? tone : 0;
            tone = tone < photo->white ? tone : photo->white;
        }
        cells[at] = (float)tone;
    }
}

static gbs_status check_noise(const gbs_job *job, const gbs_photo *photo)
{
    const double noise = job->config->noise;

    if (job->config->column_noise.count > 0)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--column-noise: all of a picture's pixels have one noise; give --noise");
    if (noise == 0 || noise > photo->white)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--noise is %s; give the noise's deviation in the grey levels of %s, where "
                        "white is %g, such as --noise %g",
                        noise == 0 ? "missing" : "more than white", job->data->origin, photo->white,
                        photo->white > 1 ? floor(photo->white / 10) : 0.1);
    if (noise < photo->white / GBS_WHITE / 2)
        gbs_warn(job->ctx, "--noise %g changes next to nothing, since white is %g in %s", noise,
                 photo->white, job->data->origin);
    return GBS_OK;
}

/* ---- Holes ----------------------------------------------------------------------------------- */

static gbs_status open_mask(mending *work)
{
    const gbs_job *job = work->job;
    const gbs_picture shape = work->photos->shape;
    const gbs_table_option option = job->config->mask;
    gbs_read_config reading = gbs_side_file_config(&job->reading->read);

    if (job->config->draws > 0)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--draws: a model of patches gives only its best guess; drop the flag");
    reading.keeps_pictures = true;
    if (option.name != NULL)
        GBS_TRY(gbs_read_table(option.name, job->ctx, &reading, &work->own_mask));

    const gbs_table *mask = work->mask = option.name != NULL ? work->own_mask : option.table;
    if (mask == NULL)
        return GBS_OK;

    const bool is_picture = mask->rows == 1 && mask->picture.height > 0;
    const gbs_picture own = is_picture ? mask->picture : (gbs_picture){mask->rows, mask->columns};

    if (own.height == shape.height && own.width == shape.width && mask->album == NULL)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "--mask: it is %zux%zu, and %s is %zux%zu; give one mask of the picture's size",
                    own.height, own.width, job->data->origin, shape.height, shape.width);
}

/* What is transparent in a mask marks nothing. */
static bool is_marked(const gbs_table *mask, size_t pixel, size_t pixels)
{
    const size_t channels = mask->rows * mask->columns / pixels;
    bool marked = false;

    for (size_t at = pixel * channels; at < (pixel + 1) * channels; at++)
        marked |= gbs_table_number(mask, at / mask->columns, at % mask->columns) != 0;
    return marked && (mask->alpha == NULL || mask->alpha[pixel] > 0);
}

static size_t find_holes(const mending *work, const gbs_photo *photo)
{
    const uint16_t *alpha = photo->table->alpha;
    size_t count = 0;

    for (size_t pixel = 0; pixel < pixels_of(photo); pixel++) {
        bool is_hole = work->mask != NULL ? is_marked(work->mask, pixel, pixels_of(photo))
                                          : alpha != NULL && alpha[pixel] == 0;

        for (size_t colour = 0; colour < photo->shape.channels; colour++)
            is_hole |= isnan(gbs_tone(photo, pixel, colour)) != 0;
        work->holes[pixel] = is_hole;
        count += is_hole;
    }
    return count;
}

static gbs_status inpaint(mending *work, size_t row, float *cells)
{
    const gbs_photo *photo = &work->photos[row];
    const size_t channels = photo->shape.channels;
    const size_t count = find_holes(work, photo);
    uint16_t *alpha = work->job->table->alpha;

    if (count == pixels_of(photo))
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: every pixel is a hole; give a --mask that is zero where the picture "
                        "is sound",
                        photo->table->origin);
    if (count > 0)
        GBS_TRY(mend_channels(work, row, cells));
    work->filled += count;

    for (size_t at = 0; at < pixels_of(photo) * channels; at++) {
        const double tone = gbs_table_stored(photo->table, photo->first + at);

        if (!work->holes[at / channels])
            cells[at] = (float)tone;
        else if (alpha != NULL && alpha[at / channels] == 0)
            alpha[at / channels] = (uint16_t)photo->white;
    }
    return GBS_OK;
}

/* ---- The jobs -------------------------------------------------------------------------------- */

static gbs_status check_alike(const gbs_table *data, const gbs_photo *photos)
{
    for (const gbs_photo *its = photos; its < photos + data->rows; its++)
        if (memcmp(&its->shape, &photos->shape, sizeof its->shape) != 0 ||
            its->white != photos->white)
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: it differs in size or kind from %s, so one output cannot hold "
                            "both; give one picture at a time",
                            its->table->origin, photos->table->origin);
    return GBS_OK;
}

static gbs_status create_result(gbs_job *job, const gbs_photo *photo)
{
    const gbs_table *like = photo->table;

    GBS_TRY(gbs_answer_table(job->data, like->columns, GBS_CELLS_FLOAT, &job->table));

    gbs_table *table = job->table;

    table->picture = photo->shape;
    table->divisor = like->divisor;
    table->white = photo->white;
    table->single = true;
    table->is_photo = like->is_one_picture && table->rows == 1;
    if (table->is_photo && like->alpha != NULL)
        table->alpha =
            gbs_arena_copy(&table->arena, like->alpha, pixels_of(photo), sizeof *like->alpha);
    return gbs_arena_status(&table->arena);
}

/* The tones of a picture file are whole numbers from black to white. */
static void round_tones(const gbs_table *table)
{
    const float white = (float)table->white;
    float *cells = table->cells;

    for (float *cell = cells; cell < cells + gbs_stored_count(table); cell++)
        *cell = *cell > 0 ? rintf(*cell < white ? *cell : white) : 0;
}

static gbs_status mend_all(void *context)
{
    mending *work = context;
    const gbs_table *table = work->job->table;

    for (size_t row = 0; row < table->rows; row++) {
        float *cells = (float *)table->cells + row * table->columns;

        GBS_TRY((work->inpaints ? inpaint : mend_channels)(work, row, cells));
        if (!work->inpaints)
            unclip(&work->photos[row], work->job->config->noise, cells);
    }
    if (table->divisor == GBS_WHITE || table->divisor == UINT16_MAX)
        round_tones(table);
    return GBS_OK;
}

static gbs_status mend(mending *work)
{
    gbs_job *job = work->job;

    GBS_TRY(gbs_open_photos(&job->arena, job->data, work->inpaints, &work->photos));
    GBS_TRY(check_alike(job->data, work->photos));
    GBS_TRY(work->inpaints ? open_mask(work) : check_noise(job, work->photos));
    GBS_TRY(create_result(job, work->photos));

    work->epll = gbs_epll_alloc(&job->arena, &job->model->graph, job->ctx, work->photos->shape,
                                work->inpaints);
    work->epll.channels = job->data->rows * work->photos->shape.channels;
    if (work->inpaints)
        work->holes = gbs_arena_alloc(&job->arena, pixels_of(work->photos), 1);
    GBS_TRY(gbs_arena_status(&job->arena));
    GBS_TRY(gbs_with_team(job->ctx, mend_all, work));
    return gbs_report_rows(job, job->data->rows);
}

gbs_status gbs_denoise_pictures(gbs_job *job)
{
    return mend(&(mending){job});
}

gbs_status gbs_inpaint_pictures(gbs_job *job)
{
    mending work = {job, .inpaints = true};
    const gbs_status status = mend(&work);

    gbs_table_destroy(work.own_mask);
    GBS_TRY(status);
    if (work.filled == 0)
        gbs_warn(job->ctx, "%s has no hole to fill; give a --mask that is nonzero at each hole",
                 job->data->origin);
    return gbs_add_keys(job->report, json_pack("{s:I}", "filled", (json_int_t)work.filled));
}
