/* JPEG files. libjpeg reports a failure by a jump, which stays in this file. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "formats/image/photo.h"
#include "formats/table/formats.h"

#define SIGNATURE "\xFF\xD8\xFF"
#define EXIF "Exif\0"

enum {
    QUALITY = 95,        /* at which the loss is hard to see */
    BYTES_PER_CELL = 3,  /* one of ours, and a coefficient of a progressive file */
    EXIF_ENTRY = 12,     /* bytes: a tag, a type, a count and a value */
    ORIENTATION = 0x112, /* the tag */
    ORIENTATIONS = 8
};

typedef struct codec {
    struct jpeg_error_mgr errors; /* first, so that libjpeg's pointer to it is one to all this */
    jmp_buf escape;
    struct jpeg_decompress_struct in;
    struct jpeg_compress_struct out;

    gbs_input *input; /* NULL in writing */
    uint8_t *bytes;
    size_t size;
    gbs_table **table;
    gbs_canvas canvas;
    FILE *stream;
} codec;

static void on_error(j_common_ptr common)
{
    longjmp(((codec *)common->err)->escape, 1);
}

/* libjpeg only warns of data that is cut or corrupt, and makes up the rest. So a warning is an
 * error, unless it is of a header that some cameras write. */
static void on_message(j_common_ptr common, int level)
{
    const codec *job = (codec *)common->err;
    const int code = common->err->msg_code;
    const bool is_harmless = code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                             (code == JWRN_EXTRANEOUS_DATA && job->in.input_scan_number == 0);

    if (level < 0 && !is_harmless)
        on_error(common);
}

static gbs_status explain(codec *job)
{
    char cause[JMSG_LENGTH_MAX];

    job->errors.format_message((j_common_ptr)&job->in, cause);
    if (job->errors.msg_code == JERR_OUT_OF_MEMORY)
        return GBS_FAIL(GBS_ERROR_MEMORY, "out of memory in libjpeg; free some memory");
    if (job->input != NULL)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: the JPEG is damaged or of a rare kind (%s); copy or save it again",
                        gbs_input_origin(job->input), cause);
    if (ferror(job->stream))
        return GBS_OK; /* whoever opened the stream checks it, and can name the file */
    return GBS_FAIL(GBS_ERROR_DATA,
                    "a picture of %zu x %zu pixels cannot be written as JPEG (%s); write .png",
                    job->canvas.shape.height, job->canvas.shape.width, cause);
}

/* Runs `work`, which libjpeg may leave at any of its calls. */
static gbs_status run(codec *job, gbs_status (*work)(codec *))
{
    job->in.err = job->out.err = jpeg_std_error(&job->errors);
    job->errors.error_exit = on_error;
    job->errors.emit_message = on_message;
    if (setjmp(job->escape))
        return explain(job);
    return work(job);
}

/* ---- Reading --------------------------------------------------------------------------------- */

bool gbs_jpeg_claims(const uint8_t *head, size_t size)
{
    return size >= strlen(SIGNATURE) && memcmp(head, SIGNATURE, strlen(SIGNATURE)) == 0;
}

static gbs_status read_bytes(codec *job)
{
    for (size_t capacity = 0, got = 1; got > 0; job->size += got) {
        GBS_TRY(gbs_reserve(&job->bytes, &capacity, job->size + GBS_HEAD_SIZE, 1));
        GBS_TRY(gbs_input_read(job->input, job->bytes + job->size, GBS_HEAD_SIZE, &got));
    }
    return GBS_OK;
}

/* A number in a TIFF structure of `size` bytes, or 0 past its end. */
static size_t tiff_number(const uint8_t *tiff, size_t size, size_t at, size_t bytes)
{
    size_t number = 0;

    for (size_t i = 0; i < bytes && at + bytes <= size; i++)
        number = number << 8 | tiff[at + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    return number;
}

/* How the camera was held, by EXIF's numbers less one. */
static size_t orientation_of(const codec *job)
{
    for (jpeg_saved_marker_ptr its = job->in.marker_list; its != NULL; its = its->next) {
        if (its->data_length < sizeof EXIF || memcmp(its->data, EXIF, sizeof EXIF) != 0)
            continue;

        const uint8_t *tiff = its->data + sizeof EXIF;
        const size_t size = its->data_length - sizeof EXIF;
        size_t at = tiff_number(tiff, size, 4, 4) + 2;

        for (size_t left = tiff_number(tiff, size, at - 2, 2); left > 0; left--, at += EXIF_ENTRY)
            if (tiff_number(tiff, size, at, 2) == ORIENTATION)
                return tiff_number(tiff, size, at + 8, 2) - 1;
    }
    return 0;
}

/* Each stored line goes where a viewer would show it. */
static gbs_status read_upright(codec *job, size_t orientation)
{
    const size_t height = job->in.output_height;
    const size_t width = job->in.output_width;
    const size_t channels = (size_t)job->in.output_components;
    const bool transposes = orientation >= 4;
    const bool mirrors = orientation == 1 || orientation == 2 || orientation >= 6;
    const bool flips = orientation == 2 || orientation == 3 || orientation == 5 || orientation == 6;

    job->canvas.shape = (gbs_picture){1, width, channels};
    GBS_TRY(gbs_canvas_allocate(&job->canvas));
    GBS_TRY(gbs_pictures_create(
        gbs_input_origin(job->input), 1,
        (gbs_picture){transposes ? width : height, transposes ? height : width, channels},
        GBS_WHITE, job->table));

    for (size_t line = 0; line < height; line++) {
        const size_t y = flips ? height - 1 - line : line;

        jpeg_read_scanlines(&job->in, &job->canvas.pixels, 1);
        for (size_t at = 0; at < width; at++) {
            const size_t x = mirrors ? width - 1 - at : at;
            const size_t pixel = transposes ? x * height + y : y * width + x;

            memcpy((uint8_t *)(*job->table)->cells + pixel * channels,
                   job->canvas.pixels + at * channels, channels);
        }
    }
    return GBS_OK;
}

static gbs_status decode(codec *job)
{
    struct jpeg_decompress_struct *in = &job->in;

    GBS_TRY(read_bytes(job));
    jpeg_create_decompress(in);
    jpeg_mem_src(in, job->bytes, job->size);
    jpeg_save_markers(in, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(in, TRUE);
    if (in->out_color_space != JCS_GRAYSCALE && in->out_color_space != JCS_RGB)
        return GBS_FAIL(
            GBS_ERROR_DATA,
            "%s: the JPEG has %d channels, as for printing inks; save it as RGB or grey",
            gbs_input_origin(job->input), in->num_components);
    GBS_TRY(gbs_check_memory((double)in->image_height * in->image_width * in->num_components *
                             BYTES_PER_CELL));

    const size_t orientation = orientation_of(job);

    jpeg_start_decompress(in);
    GBS_TRY(read_upright(job, orientation < ORIENTATIONS ? orientation : 0));
    jpeg_finish_decompress(in);
    (*job->table)->is_one_picture = true;
    return GBS_OK;
}

gbs_status gbs_jpeg_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                         gbs_table **table)
{
    codec job = {.input = input, .table = table};
    const gbs_status status = run(&job, decode);

    (void)ctx, (void)config;
    jpeg_destroy_decompress(&job.in);
    free(job.canvas.pixels);
    free(job.bytes);
    return status;
}

/* ---- Writing --------------------------------------------------------------------------------- */

static gbs_status encode(codec *job)
{
    struct jpeg_compress_struct *out = &job->out;
    const gbs_picture shape = job->canvas.shape;

    jpeg_create_compress(out);
    jpeg_stdio_dest(out, job->stream);
    out->image_height = (JDIMENSION)gbs_min(shape.height, UINT32_MAX);
    out->image_width = (JDIMENSION)gbs_min(shape.width, UINT32_MAX);
    out->input_components = (int)shape.channels;
    out->in_color_space = shape.channels == GBS_RGB ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(out);
    jpeg_set_quality(out, QUALITY, TRUE);
    out->comp_info[0].h_samp_factor = out->comp_info[0].v_samp_factor = 1; /* full colour detail */

    jpeg_start_compress(out, TRUE);
    for (size_t y = 0; y < shape.height; y++)
        jpeg_write_scanlines(out, &(JSAMPROW){gbs_canvas_line(&job->canvas, y)}, 1);
    jpeg_finish_compress(out);
    return GBS_OK;
}

gbs_status gbs_jpeg_write(const gbs_table *table, const gbs_context *ctx, FILE *stream)
{
    codec job = {.stream = stream};
    gbs_status status = gbs_canvas_draw(table, true, &job.canvas);

    if (table->is_photo && (table->alpha != NULL || table->white > GBS_WHITE))
        gbs_warn(ctx, "a JPEG has 8 bits a channel and no transparency; .png would keep all");
    if (status == GBS_OK)
        status = run(&job, encode);
    jpeg_destroy_compress(&job.out);
    free(job.canvas.pixels);
    return status;
}
