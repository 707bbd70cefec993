/* An energy of your own: two wells of unequal depth, their samples and their log Z. */
#include <gibbsite.h>
#include <stdio.h>

static const char *wells(void *user, const double *rows, size_t count, const double *parameters,
                         double *energies)
{
    (void)user, (void)parameters;
    for (size_t row = 0; row < count; row++) {
        const double x = rows[row];

        energies[row] = x * x * (x * x - 6) - x / 2;
    }
    return NULL;
}

int main(void)
{
    const gbs_energy energy = {.columns = 1, .visible = "real", .energy = wells};
    gbs_options *options = NULL;
    gbs_model *model = NULL;
    gbs_table *samples = NULL;
    gbs_report *report = NULL;
    const bool failed = gbs_options_create(&options) || gbs_options_set_energy(options, &energy) ||
                        gbs_model_from_energy(options, &model) ||
                        gbs_sample(model, 1000, options, &samples, NULL) ||
                        gbs_evaluate(model, samples, options, &report);

    puts(failed ? gbs_last_error() : gbs_report_json(report));
    gbs_report_destroy(report);
    gbs_table_destroy(samples);
    gbs_model_destroy(model);
    gbs_options_destroy(options);
    return failed;
}
