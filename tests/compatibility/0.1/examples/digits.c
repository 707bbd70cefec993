/* Trains a machine on the built-in digits, scores them, and draws new ones into samples.png.
 *
 *     cc digits.c $(pkg-config --cflags --libs gibbsite) -o digits */
#include <gibbsite.h>
#include <stdio.h>

int main(void)
{
    gbs_options *options = NULL;
    gbs_table *digits = NULL, *scores = NULL, *samples = NULL;
    gbs_model *model = NULL;

    /* GBS_OK is zero, so the first call that fails ends the chain. */
    const bool failed = gbs_options_create(&options) || gbs_options_set(options, "hidden", "16") ||
                        gbs_options_set(options, "force", "on") ||
                        gbs_table_read("builtin:digits", options, &digits) ||
                        gbs_train(digits, options, &model, NULL) ||
                        gbs_score(model, digits, options, &scores, NULL) ||
                        gbs_sample(model, 100, options, &samples, NULL) ||
                        gbs_table_write(samples, "samples.png", options);
    if (failed)
        fprintf(stderr, "%s\n", gbs_last_error());
    else
        printf("log-likelihood of the first digit: %.2f nats\n", gbs_table_number(scores, 0, 0));

    gbs_table_destroy(samples);
    gbs_table_destroy(scores);
    gbs_model_destroy(model);
    gbs_table_destroy(digits);
    gbs_options_destroy(options);
    return failed;
}
