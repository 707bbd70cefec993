/* Reads a file of labels into one column with a row for each row of the data. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/listing.h"
#include "data/source/label.h"
#include "formats/image/folder.h"
#include "formats/table_files.h"

static const char *const usual_headers[] = {"label", "labels", "class", "classes", "target"};

/* ---- The first line -------------------------------------------------------------------------- */

/* In one column of text, the reader can only guess whether the first line is a header. */
typedef struct layout {
    bool name_is_label; /* what it took for the header is the first label */
    bool row_is_header; /* what it took for the first label is the header */
} layout;

static bool is_word(const char *text)
{
    double number = 0;

    return text != NULL && !gbs_parse_number(text, &number);
}

static bool is_usual_header(const char *text)
{
    for (size_t i = 0; i < GBS_COUNT_OF(usual_headers); i++)
        if (gbs_same_letters(text, usual_headers[i]))
            return true;
    return false;
}

/* Whether `first` is a header, with the rows from `below` on under it. A word that comes again is
 * a class. One above numbers, or such as "label", is a header. Otherwise the data's rows decide. */
static bool is_header(const gbs_table *file, const char *first, size_t below, size_t rows)
{
    size_t present = 0;
    size_t words = 0;

    for (size_t row = below; row < file->rows; row++) {
        const char *text = gbs_table_label(file, row, 0);

        if (text != NULL && strcmp(text, first) == 0)
            return false;
        present += !isnan(gbs_table_number(file, row, 0));
        words += is_word(text);
    }
    return is_usual_header(first) || (is_word(first) && present > 0 && words == 0) ||
           file->rows - below == rows;
}

static layout judge_layout(const gbs_table *file, size_t rows)
{
    const char *first = gbs_table_label(file, 0, 0);

    if (file->columns > 1)
        return (layout){0};
    if (file->names != NULL)
        return (layout){.name_is_label = !is_header(file, file->names[0], 0, rows)};
    return (layout){.row_is_header = is_word(first) && is_header(file, first, 1, rows)};
}

/* ---- Copying --------------------------------------------------------------------------------- */

static gbs_status copy_cell(const gbs_table *file, size_t row, gbs_table *labels, size_t to)
{
    const char *text = gbs_table_label(file, row, 0);

    return text != NULL ? gbs_table_set_label(labels, to, 0, text)
                        : gbs_table_set_number(labels, to, 0, gbs_table_number(file, row, 0));
}

/* Once a column holds one text, its numbers must be texts too. */
static gbs_status copy_as_text(const gbs_table *file, size_t row, gbs_table *labels, size_t to)
{
    const double number = gbs_table_number(file, row, 0);
    char text[GBS_NUMBER_SIZE];

    if (gbs_table_holds_text(file, 0) || isnan(number))
        return copy_cell(file, row, labels, to);
    return gbs_table_set_label(labels, to, 0, gbs_format_number(text, number, file->single));
}

/* The class is the name, or the number from 0, of the column with the 1. No 1 means no label. */
static gbs_status copy_one_hot(const gbs_table *file, size_t row, gbs_table *labels, size_t to)
{
    size_t hot = GBS_NOWHERE;
    char place[GBS_PLACE_SIZE];

    for (size_t column = 0; column < file->columns; column++) {
        const double cell = gbs_table_number(file, row, column);

        if (gbs_table_holds_text(file, column) ||
            (cell == 1 ? hot != GBS_NOWHERE : cell != 0 && !isnan(cell)))
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: the labels have %zu columns, and this row is not one-hot; give "
                            "one column of classes, or a single 1 among 0s in each row",
                            gbs_table_place(file, row, GBS_NOWHERE, place), file->columns);
        if (cell == 1)
            hot = column;
    }
    if (hot != GBS_NOWHERE && file->names != NULL)
        return gbs_table_set_label(labels, to, 0, file->names[hot]);
    return gbs_table_set_number(labels, to, 0, hot != GBS_NOWHERE ? (double)hot : NAN);
}

static gbs_status copy_rows(const gbs_table *file, layout first, gbs_table *labels)
{
    labels->single = file->single;
    if (first.name_is_label) {
        GBS_TRY(gbs_table_set_label(labels, 0, 0, file->names[0]));
        GBS_TRY(gbs_table_set_line(labels, 0, file->lines[0] - 1));
    }
    for (size_t row = first.row_is_header, to = first.name_is_label; row < file->rows;
         row++, to++) {
        if (file->columns > 1)
            GBS_TRY(copy_one_hot(file, row, labels, to));
        else
            GBS_TRY((first.name_is_label ? copy_as_text : copy_cell)(file, row, labels, to));
        if (file->lines != NULL)
            GBS_TRY(gbs_table_set_line(labels, to, file->lines[row]));
    }
    return GBS_OK;
}

static bool has_gaps(const gbs_table *file)
{
    return file->lines != NULL && file->rows > 0 &&
           file->lines[file->rows - 1] - file->lines[0] >= file->rows;
}

static gbs_status refuse_length(const gbs_table *file, size_t count, const gbs_table *data)
{
    const char *hint = "";

    if (file->rows == 1 && file->columns == data->rows)
        hint = ", down one column";
    else if (file->lines != NULL && count == data->rows + 1)
        hint = ", and a word such as label for any header";
    else if (count < data->rows)
        hint = file->lines != NULL ? ", with NA for an unlabelled row, and no blank line"
                                   : ", with NaN or -1 for an unlabelled row";
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: it has %zu label%s%s, and %s has %zu row%s; give one label a row%s",
                    file->origin, count, gbs_plural(count),
                    count < data->rows && has_gaps(file) ? " once its blank lines are skipped" : "",
                    data->origin, data->rows, gbs_plural(data->rows), hint);
}

static gbs_status copy_labels(const gbs_table *file, layout first, const gbs_table *data,
                              gbs_table **labels)
{
    const size_t count = file->rows + first.name_is_label - first.row_is_header;

    if (count != data->rows)
        return refuse_length(file, count, data);
    GBS_TRY(gbs_table_create(file->origin, count, 1, GBS_CELLS_BYTE, labels));
    return gbs_table_unless(copy_rows(file, first, *labels), labels);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static bool can_read_again(const char *name)
{
    struct stat info;

    return strcmp(name, "-") != 0 && stat(name, &info) == 0 && S_ISREG(info.st_mode);
}

/* Names such as "ankle boot"
 * would be split at their spaces, so a file that seems ragged or wide gets a second reading. */
static gbs_status read_file(const char *name, const gbs_data_config *config, gbs_table **file)
{
    const gbs_context quiet = {.threads = GBS_AUTO};
    gbs_read_config plain = gbs_side_file_config(&config->read);

    if (gbs_is_folder(name))
        return gbs_folder_classes(name, file);
    plain.labels_only = true;

    const gbs_status status = gbs_read_table(name, &quiet, &plain, file);
    const bool is_split = status == GBS_ERROR_DATA ||
                          (status == GBS_OK && (*file)->columns > 1 && (*file)->labels != NULL);
    if (!is_split || !can_read_again(name))
        return status;

    gbs_table_destroy(*file);
    plain.separator = GBS_SEPARATOR_COMMA;
    return gbs_read_table(name, &quiet, &plain, file);
}

static gbs_status check_not_column(const gbs_table *data, const char *name)
{
    for (size_t i = 0; data->names != NULL && i < data->columns; i++)
        if (gbs_same_letters(data->names[i], name) && access(name, F_OK) != 0)
            return GBS_FAIL(GBS_ERROR_USAGE,
                            "--labels: \"%s\" is no file, but a column of %s; give --label '%s'",
                            name, data->origin, name);
    return GBS_OK;
}

gbs_status gbs_read_labels(const gbs_table *data, const gbs_data_config *config, gbs_table **labels)
{
    gbs_table *file = NULL;

    *labels = NULL;
    if (config->labels.name == NULL)
        return copy_labels(config->labels.table, (layout){0}, data, labels);
    GBS_TRY(check_not_column(data, config->labels.name));
    GBS_TRY(read_file(config->labels.name, config, &file));

    const layout first =
        gbs_is_folder(config->labels.name) ? (layout){0} : judge_layout(file, data->rows);
    const gbs_status status = copy_labels(file, first, data, labels);
    gbs_table_destroy(file);
    return status;
}

gbs_status gbs_hold_labels(gbs_data_config *copy, const gbs_table *data, gbs_table **labels)
{
    *labels = NULL;
    GBS_TRY(gbs_check_label_options(copy));
    if (copy->labels.name == NULL)
        return GBS_OK;
    GBS_TRY(gbs_read_labels(data, copy, labels));
    copy->labels = (gbs_table_option){.table = *labels};
    return GBS_OK;
}
