/* PNG files, to and from a canvas. libpng reports a failure by a jump, which stays in this file. */
#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/image/photo.h"
#include "formats/table/formats.h"

#define NOTE_KEY "gibbsite grid"

enum {
    SIGNATURE_BYTES = 8,
    BITS = 8 /* in a channel */
};

typedef struct codec {
    png_structp png;
    png_infop info;
    gbs_input *input; /* NULL in writing */
    const gbs_read_config *config;
    gbs_table **table;
    gbs_status status;
    gbs_canvas canvas;
} codec;

static gbs_status out_of_memory(void)
{
    return GBS_FAIL(GBS_ERROR_MEMORY, "out of memory in libpng; free some memory");
}

/* Warnings are about chunks that we do not use, such as colour profiles. But libpng also skips
 * our own note with a warning, when it has no memory for it. Only errno tells of that. */
static void on_warning(png_structp png, png_const_charp text)
{
    codec *job = png_get_error_ptr(png);

    (void)text;
    if (job->status == GBS_OK && errno == ENOMEM)
        job->status = out_of_memory();
}

static void on_error(png_structp png, png_const_charp cause)
{
    codec *job = png_get_error_ptr(png);

    on_warning(png, cause);
    if (job->status == GBS_OK && job->input != NULL)
        job->status = GBS_FAIL(GBS_ERROR_DATA, "%s: the PNG is damaged (%s); copy or save it again",
                               gbs_input_origin(job->input), cause);
    if (job->status == GBS_OK)
        job->status = GBS_FAIL(GBS_ERROR_DATA,
                               "a picture of %zu x %zu pixels cannot be written as PNG (%s); "
                               "draw fewer rows or columns",
                               job->canvas.shape.height, job->canvas.shape.width, cause);
    png_longjmp(png, 1);
}

/* Runs `work`, which libpng may leave at any of its calls. */
static gbs_status run(codec *job, gbs_status (*work)(codec *))
{
    job->info = png_create_info_struct(job->png);
    if (job->info == NULL)
        return out_of_memory();
    if (setjmp(png_jmpbuf(job->png)))
        return job->status;

    png_set_user_limits(job->png, job->input != NULL ? PNG_UINT_31_MAX : GBS_WIDEST_PNG,
                        PNG_UINT_31_MAX);
    errno = 0;
    GBS_TRY(work(job));
    return job->status;
}

/* ---- Reading --------------------------------------------------------------------------------- */

bool gbs_png_claims(const uint8_t *head, size_t size)
{
    return size >= SIGNATURE_BYTES && png_sig_cmp(head, 0, SIGNATURE_BYTES) == 0;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    codec *job = png_get_io_ptr(png);
    size_t got = 0;

    if (job->status == GBS_OK)
        job->status = gbs_input_read(job->input, bytes, size, &got);
    if (job->status != GBS_OK || got < size)
        png_error(png, "the file is cut short");
}

static bool has_grey_palette(const codec *job)
{
    png_colorp palette = NULL;
    int count = 0;

    if (png_get_color_type(job->png, job->info) != PNG_COLOR_TYPE_PALETTE)
        return false;
    png_get_PLTE(job->png, job->info, &palette, &count);
    for (int at = 0; at < count; at++)
        if (palette[at].red != palette[at].green || palette[at].red != palette[at].blue)
            return false;
    return true;
}

static uint32_t tone_at(const codec *job, size_t at)
{
    const uint8_t *bytes = job->canvas.pixels;

    return job->canvas.is_deep ? (uint32_t)bytes[2 * at] << BITS | bytes[2 * at + 1] : bytes[at];
}

/* Cell `at` of the picture in grey or RGB alone. Unless its alpha is kept apart, what is
 * transparent lies on white, as on a page. */
static uint32_t flat_tone(const codec *job, size_t channels, size_t at, bool blends)
{
    const uint32_t white = job->canvas.is_deep ? UINT16_MAX : GBS_WHITE;
    const size_t stored = png_get_channels(job->png, job->info);
    const size_t pixel = at / channels * stored;
    const uint32_t alpha = blends ? tone_at(job, pixel + stored - 1) : white;

    return white - ((white - tone_at(job, pixel + at % channels)) * alpha + white / 2) / white;
}

static gbs_status keep_alpha(const codec *job, gbs_table *table)
{
    const size_t stored = png_get_channels(job->png, job->info);
    const size_t pixels = table->picture.height * table->picture.width;

    table->alpha = gbs_arena_alloc(&table->arena, pixels, sizeof *table->alpha);
    GBS_TRY(gbs_arena_status(&table->arena));
    for (size_t pixel = 0; pixel < pixels; pixel++)
        table->alpha[pixel] = (uint16_t)tone_at(job, (pixel + 1) * stored - 1);
    return GBS_OK;
}

static gbs_status make_table(codec *job, size_t channels)
{
    gbs_canvas *canvas = &job->canvas;
    const char *origin = gbs_input_origin(job->input);
    const bool has_alpha = png_get_color_type(job->png, job->info) & PNG_COLOR_MASK_ALPHA;
    const bool blends = has_alpha && !job->config->keeps_pictures;

    canvas->shape.channels = channels;
    if (!canvas->is_deep && !job->config->ignores_grids && gbs_is_montage(canvas)) {
        for (size_t at = 0; at < gbs_picture_cells(canvas->shape); at++)
            canvas->pixels[at] = (uint8_t)flat_tone(job, channels, at, has_alpha);
        return gbs_montage_read(canvas, origin, job->table);
    }

    GBS_TRY(gbs_pictures_create(origin, 1, canvas->shape, canvas->is_deep ? UINT16_MAX : GBS_WHITE,
                                job->table));

    gbs_table *table = *job->table;
    for (size_t at = 0; at < table->columns; at++) {
        if (canvas->is_deep)
            ((float *)table->cells)[at] = (float)flat_tone(job, channels, at, blends);
        else
            ((uint8_t *)table->cells)[at] = (uint8_t)flat_tone(job, channels, at, blends);
    }
    table->is_one_picture = true;
    return has_alpha && !blends ? keep_alpha(job, table) : GBS_OK;
}

/* A text chunk is a key, a zero byte and the text. */
static void read_note(codec *job)
{
    png_unknown_chunkp texts = NULL;
    const int count = png_get_unknown_chunks(job->png, job->info, &texts);

    for (int at = 0; at < count; at++)
        if (texts[at].size > sizeof NOTE_KEY &&
            memcmp(texts[at].data, NOTE_KEY, sizeof NOTE_KEY) == 0)
            memcpy(job->canvas.note, texts[at].data + sizeof NOTE_KEY,
                   gbs_min(texts[at].size - sizeof NOTE_KEY, sizeof job->canvas.note - 1));
}

static gbs_status read_pixels(codec *job)
{
    gbs_canvas *canvas = &job->canvas;
    const int passes = png_set_interlace_handling(job->png);

    png_set_expand(job->png);
    png_read_update_info(job->png, job->info);

    canvas->shape.height = png_get_image_height(job->png, job->info);
    canvas->shape.width = png_get_image_width(job->png, job->info);
    job->canvas.is_deep = png_get_bit_depth(job->png, job->info) > BITS;
    canvas->shape.channels = (size_t)png_get_channels(job->png, job->info) << job->canvas.is_deep;
    GBS_TRY(gbs_canvas_allocate(canvas));

    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < canvas->shape.height; y++)
            png_read_row(job->png, gbs_canvas_line(canvas, y), NULL);
    return GBS_OK;
}

/* Of the optional chunks, libpng reads only transparency, and hands us plain text as it is. Left to
 * itself, it would unzip others, and take whatever memory a text claims. */
static gbs_status read_start(codec *job)
{
    png_set_read_fn(job->png, job, read_bytes);
    png_set_keep_unknown_chunks(job->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(job->png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "tEXt", 1);
    png_read_info(job->png, job->info);

    if (png_get_image_width(job->png, job->info) <= GBS_WIDEST_PNG)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA, "%s: the picture is over %d pixels wide; save it as .npy",
                    gbs_input_origin(job->input), GBS_WIDEST_PNG);
}

static gbs_status decode(codec *job)
{
    GBS_TRY(read_start(job));

    const bool has_colour = png_get_color_type(job->png, job->info) & PNG_COLOR_MASK_COLOR;
    const size_t channels = has_colour && !has_grey_palette(job) ? GBS_RGB : GBS_GREY;

    GBS_TRY(read_pixels(job));
    png_read_end(job->png, job->info);
    read_note(job);
    return make_table(job, channels);
}

gbs_status gbs_png_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                        gbs_table **table)
{
    codec job = {.input = input, .config = config, .table = table};

    (void)ctx;
    job.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &job, on_error, on_warning);

    const gbs_status status = run(&job, decode);
    png_destroy_read_struct(&job.png, &job.info, NULL);
    free(job.canvas.pixels);
    return status;
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* Whoever opened the stream checks it, and can name the file. But one in memory keeps no error. */
static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    FILE *stream = png_get_io_ptr(png);

    if (fwrite(bytes, 1, size, stream) < size && !ferror(stream))
        png_error(png, "there is no room for it");
}

static gbs_status encode(codec *job)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    const gbs_picture shape = job->canvas.shape;
    const bool is_deep = job->canvas.is_deep;
    const png_text note = {PNG_TEXT_COMPRESSION_NONE, NOTE_KEY, job->canvas.note};

    png_set_IHDR(job->png, job->info, gbs_min(shape.width, UINT32_MAX),
                 gbs_min(shape.height, UINT32_MAX), BITS << is_deep,
                 types[(shape.channels >> is_deep) - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (job->canvas.note[0] != '\0')
        png_set_text(job->png, job->info, &note, 1);
    png_write_info(job->png, job->info);

    for (size_t y = 0; y < shape.height; y++)
        png_write_row(job->png, gbs_canvas_line(&job->canvas, y));
    png_write_end(job->png, NULL);
    return GBS_OK;
}

gbs_status gbs_png_write(const gbs_table *table, const gbs_context *ctx, FILE *stream)
{
    codec job = {0};
    gbs_status status = gbs_canvas_draw(table, false, &job.canvas);

    (void)ctx;
    if (status == GBS_OK) {
        job.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &job, on_error, on_warning);
        png_set_write_fn(job.png, stream, write_bytes, NULL);
        status = run(&job, encode);
        png_destroy_write_struct(&job.png, &job.info);
    }
    free(job.canvas.pixels);
    return status;
}
