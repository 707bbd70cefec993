/* Defaults, from the size and the kinds of the data. */
#include "train/defaults.h"

#include <math.h>
#include <stdlib.h>

#define K(name, value) (getenv(name) ? atof(getenv(name)) : (value))

gbs_status gbs_check_training_options(const gbs_options *options)
{
    if (options->momentum > 0 && options->optimizer == GBS_OPTIMIZER_ADAM)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--momentum belongs to sgd, and Adam has its own; add --optimizer sgd");
    if (options->resume && options->checkpoint == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "--resume needs a file to resume from; give --checkpoint");

    gbs_options replacing = *options;
    replacing.force = true;
    return options->checkpoint != NULL ? gbs_check_output(options->checkpoint, &replacing) : GBS_OK;
}

double gbs_default_valid_fraction(size_t rows, const gbs_options *options)
{
    if (options->monitor == GBS_MONITOR_NONE || rows < 200)
        return 0;
    return fmin(0.1, 2000 / (double)rows);
}

size_t gbs_default_hidden(const gbs_schema *schema)
{
    size_t slots = 0;

    for (size_t group = 0; group < schema->group_count; group++)
        slots += schema->groups[group].width;
    return gbs_min(512, gbs_max(32, gbs_padded(slots)));
}

gbs_status gbs_resolve_options(gbs_options *options, const gbs_graph *graph,
                               const gbs_lesson *lesson)
{
    const size_t batch = gbs_pieces(lesson->train.count, lesson->batches);
    (void)graph;

    if (options->method == GBS_METHOD_AUTO)
        options->method = GBS_METHOD_PCD;
    if (options->steps == GBS_AUTO)
        options->steps = 5;
    if (options->method == GBS_METHOD_CD)
        options->chains = (int64_t)batch;
    if (options->chains == GBS_AUTO)
        options->chains = options->batch_size;
    if (options->epochs == GBS_AUTO)
        options->epochs = (int64_t)gbs_pieces(20000, lesson->batches);
    if (options->learning_rate == GBS_AUTO)
        options->learning_rate = options->optimizer == GBS_OPTIMIZER_ADAM ? 0.005 : 0.05;
    if (options->l2 == GBS_AUTO)
        options->l2 = K("L2C", 3) / lesson->effective_rows;
    if (options->temperatures == GBS_AUTO)
        options->temperatures = 6;
    return GBS_OK;
}
