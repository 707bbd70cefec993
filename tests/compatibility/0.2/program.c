/* Release 0.2: a program that calls every new function. It writes into the current folder. */
#include <gibbsite.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(fact) expect((fact), #fact, __LINE__)
#define DO(call) EXPECT((call) == GBS_OK)

enum {
    ROWS = 8,
    COLUMNS = 2
};

/* Five of the sixteen bits are on. */
static const double bits[ROWS][COLUMNS] = {{0, 0}, {0, 0}, {0, 0}, {0, 0},
                                           {0, 1}, {1, 0}, {1, 0}, {1, 1}};

/* As Apache Arrow defines it. */
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *stream, struct ArrowSchema *schema);
    int (*get_next)(struct ArrowArrayStream *stream, struct ArrowArray *batch);
    const char *(*get_last_error)(struct ArrowArrayStream *stream);
    void (*release)(struct ArrowArrayStream *stream);
    void *private_data;
};

static void expect(bool holds, const char *fact, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s\nthe last error: %s\n", line, fact, gbs_last_error());
    exit(EXIT_FAILURE);
}

static bool same(const char *text, const char *expected)
{
    return text != NULL && strcmp(text, expected) == 0;
}

static bool near(double number, double expected)
{
    return fabs(number - expected) < 1e-4;
}

/* Pairs of name and value, up to a NULL. */
static gbs_options *options_of(const char *const *words)
{
    gbs_options *options = NULL;

    DO(gbs_options_create(&options));
    DO(gbs_options_set(options, "force", "on"));
    DO(gbs_options_set(options, "threads", "1"));
    for (; *words != NULL; words += 2)
        DO(gbs_options_set(options, words[0], words[1]));
    return options;
}

/* Each of these checks a result, and destroys it. */
static void expect_rows(gbs_table *table, size_t rows)
{
    EXPECT(gbs_table_rows(table) == rows);
    gbs_table_destroy(table);
}

static void expect_key(gbs_report *report, const char *key, double number)
{
    EXPECT(near(gbs_report_number(report, key), number));
    gbs_report_destroy(report);
}

/* The options are as options_of() takes them. */
static gbs_model *trained(const gbs_table *data, const char *const *words)
{
    gbs_options *options = options_of(words);
    gbs_model *model = NULL;

    DO(gbs_train(data, options, &model, NULL));
    gbs_options_destroy(options);
    return model;
}

/* ---- The library and its tables -------------------------------------------------------------- */

static void describe_the_library(void)
{
    const size_t threads = gbs_default_threads();

    gbs_set_default_threads(threads + 1);
    EXPECT(gbs_default_threads() == threads + 1);
    gbs_set_default_threads(0);
    EXPECT(threads > 0 && gbs_default_threads() == threads);

    EXPECT(gbs_option_describe(0, GBS_OPTION_SECTION)[0] != '\0');
    EXPECT(gbs_device_name(SIZE_MAX) == NULL);
}

static void pass_through_arrow(const gbs_table *data)
{
    struct ArrowArrayStream stream;
    gbs_table *copy = NULL;

    EXPECT(gbs_table_arrow_format(data, 0) == NULL && gbs_table_file_offset(data) == 0);
    DO(gbs_table_to_arrow(data, (const char *[]){"i", "g"}, &stream));
    DO(gbs_table_from_arrow(&stream, &copy));
    EXPECT(stream.release == NULL);
    EXPECT(same(gbs_table_arrow_format(copy, 0), "i") &&
           same(gbs_table_arrow_format(copy, 1), "g"));
    EXPECT(gbs_table_number(copy, 4, 0) == 0 && gbs_table_number(copy, 4, 1) == 1);
    expect_rows(copy, ROWS);
}

/* ---- Models ---------------------------------------------------------------------------------- */

/* The coupling of two bits is their log odds ratio, whose error is known. */
static void find_a_coupling(const gbs_table *data)
{
    gbs_model *model = trained(
        data, (const char *[]){"model", "bm", "hidden", "0", "method", "exact", "l2", "0", NULL});
    gbs_table *pairs = NULL;

    DO(gbs_couplings_with(model, data, NULL, &pairs, NULL));
    EXPECT(same(gbs_table_column_name(pairs, 4), "coupling_error"));
    EXPECT(fabs(gbs_table_number(pairs, 0, 3) - log(4.0 / 2)) < 0.05);
    EXPECT(fabs(gbs_table_number(pairs, 0, 4) - sqrt(1.0 / 4 + 1 + 1.0 / 2 + 1)) < 0.05);
    expect_rows(pairs, 1);
    gbs_model_destroy(model);
}

static void export_a_family(const gbs_table *data, const gbs_options *options)
{
    FILE *file = fopen("family.fasta", "w");
    gbs_table *family = NULL;
    gbs_model *copy = NULL;

    EXPECT(file != NULL && fputs(">one\nACGU\n>two\nUCGA\n>three\nAGCU\n", file) >= 0);
    EXPECT(fclose(file) == 0);
    DO(gbs_table_read("family.fasta", NULL, &family));
    EXPECT(gbs_table_alphabet(data) == NULL && strchr(gbs_table_alphabet(family), 'U') != NULL);

    gbs_model *model = trained(family, (const char *[]){"epochs", "2", "monitor", "none", NULL});
    EXPECT(gbs_check_output_apart("./family.fasta", "family.fasta") != GBS_OK);
    DO(gbs_check_output_apart("family.model", "family.fasta"));
    DO(gbs_model_export_with(model, family, "family.model", options));
    DO(gbs_model_import("family.model", NULL, &copy));

    gbs_model_destroy(copy);
    gbs_model_destroy(model);
    expect_rows(family, 3);
}

static void draw_given_a_column(const gbs_table *data, const gbs_options *options)
{
    gbs_model *model =
        trained(data, (const char *[]){"given", "1", "hidden", "2", "epochs", "2", NULL});
    gbs_table *samples = NULL;

    DO(gbs_sample_with(model, data, 3, options, &samples, NULL));
    for (size_t row = 0; row < 3 * ROWS; row++)
        EXPECT(gbs_table_number(samples, row, 0) == bits[row / 3][0]);
    expect_rows(samples, 3 * ROWS);
    gbs_model_destroy(model);
}

/* Each user has one item left. */
static void recommend(const gbs_options *options)
{
    const double ratings[] = {1, 10, 5, 1, 11, 4, 2, 10, 4, 2, 12, 1};
    gbs_table *data = NULL, *lists = NULL;
    gbs_report *report = NULL;

    DO(gbs_table_from_numbers(ratings, 4, 3, &data));

    gbs_model *model = trained(data, (const char *[]){"model", "ratings", "epochs", "2", NULL});
    DO(gbs_recommend(model, NULL, options, &lists, &report));
    EXPECT(same(gbs_table_column_name(lists, 2), "item"));
    expect_rows(lists, 2);
    expect_key(report, "users", 2);

    gbs_model_destroy(model);
    gbs_table_destroy(data);
}

static void learn_patches(const gbs_options *options)
{
    uint8_t pixels[8 * 8 * 3];
    gbs_table *album = NULL;
    gbs_report *report = NULL;

    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i * i % 251);
    DO(gbs_table_add_picture(&album, pixels, "u1", (size_t[]){8, 8, 3}, 255));
    DO(gbs_table_add_picture(&album, pixels, "u1", (size_t[]){4, 6, 1}, 0));

    gbs_model *model = trained(album, (const char *[]){"patch", "2", "epochs", "2", NULL});
    DO(gbs_evaluate(model, album, options, &report));
    expect_key(report, "patches", 4 * 4 + 2 * 3);

    gbs_model_destroy(model);
    expect_rows(album, 2);
}

/* ---- An energy: one field on independent bits ------------------------------------------------ */

static const char *slope(void *user, const double *rows, size_t count, const double *field,
                         double *slopes)
{
    (void)field;
    for (size_t row = 0; row < count; row++)
        slopes[row] = -(rows[row * COLUMNS] + rows[row * COLUMNS + 1]);
    return *(const char **)user;
}

static const char *energy(void *user, const double *rows, size_t count, const double *field,
                          double *energies)
{
    const char *complaint = slope(user, rows, count, field, energies);

    for (size_t row = 0; row < count; row++)
        energies[row] *= *field;
    return complaint;
}

static void use_an_energy(const gbs_table *data)
{
    const char *complaint = NULL;
    const gbs_energy own = {.columns = COLUMNS,
                            .visible = "binary",
                            .parameter_count = 1,
                            .parameters = (double[]){0.5},
                            .energy = energy,
                            .parameter_gradient = slope,
                            .user = (void *)&complaint};
    gbs_options *options = options_of((const char *[]){NULL});
    gbs_model *model = NULL, *fitted = NULL;
    gbs_report *report = NULL;
    double field = 0;

    DO(gbs_options_set_energy(options, &own));
    DO(gbs_model_from_energy(options, &model));
    DO(gbs_evaluate(model, data, options, &report));
    expect_key(report, "log_z", COLUMNS * log(1 + exp(0.5)));

    DO(gbs_train(data, options, &fitted, NULL));
    DO(gbs_model_get_energy_parameters(fitted, &field, 1));
    EXPECT(fabs(field - log(5.0 / 11)) < 0.05);

    complaint = "out of order";
    EXPECT(gbs_evaluate(model, data, options, &report) == GBS_ERROR_ENERGY);
    EXPECT(strstr(gbs_last_error(), complaint) != NULL);

    gbs_model_destroy(fitted);
    gbs_model_destroy(model);
    gbs_options_destroy(options);
}

int main(void)
{
    gbs_options *options = options_of((const char *[]){NULL});
    gbs_table *data = NULL;

    DO(gbs_table_from_numbers((const double *)bits, ROWS, COLUMNS, &data));
    describe_the_library();
    pass_through_arrow(data);
    find_a_coupling(data);
    export_a_family(data, options);
    draw_given_a_column(data, options);
    recommend(options);
    learn_patches(options);
    use_an_energy(data);

    gbs_table_destroy(data);
    gbs_options_destroy(options);
    return EXIT_SUCCESS;
}
