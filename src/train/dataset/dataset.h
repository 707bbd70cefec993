/* The rows that a run learns from and those that it holds out, and their order in each epoch. */
#ifndef GBS_TRAIN_DATASET_DATASET_H
#define GBS_TRAIN_DATASET_DATASET_H

#include "data/entries.h"
#include "data/source/source.h"
#include "data/text/windows.h"
#include "model/train_config.h"

/* Some rows of a source or of entries, or the windows that end at some positions of a corpus. */
typedef struct gbs_rows {
    const gbs_source *source;
    uint32_t *numbers;
    size_t count;
    const double *weights; /* by row number, or NULL where the rows count alike */
    const gbs_windows *windows;
    const gbs_entries *entries;
} gbs_rows;

static inline double gbs_row_weight(const gbs_rows *rows, size_t at)
{
    return rows->weights != NULL ? rows->weights[rows->numbers[at]] : 1;
}

/* At most `most` of the rows, evenly spread, from `arena`. */
gbs_rows gbs_rows_thin(gbs_arena *arena, const gbs_rows *rows, size_t most);

/* The same number of rows that count alike, each drawn by weight from a stretch of its own. */
gbs_rows gbs_rows_draw(gbs_arena *arena, const gbs_rows *rows, size_t most);

/* Those that have a label. */
gbs_rows gbs_rows_labelled(gbs_arena *arena, const gbs_rows *rows);

/* It starts from {0}. */
typedef struct gbs_dataset {
    const gbs_table *data;
    gbs_source source, valid_source;
    gbs_windows windows, valid_windows; /* in their place, for a corpus */
    gbs_entries entries, valid_entries; /* or these, which a model's type fills */
    const char *noun;                   /* for what it counts, where that is not "rows" */
    const void *own;                    /* or whatever else its type draws rows from */
    uint32_t own_checksum;
    gbs_table *valid_table; /* if we read it ourselves */
    gbs_rows train, valid;
    gbs_rows unlabelled;   /* of which a batch has one, drawn at random, beside each of its own */
    uint32_t *mixed;       /* room for such a batch */
    double total_weight;   /* of all rows, held out or not */
    double mean_weight;    /* of the training rows */
    double effective_rows; /* how many independent ones the training rows are worth */

    /* One epoch's order, in which each batch has its rows with missing cells last. */
    size_t batches;
    uint32_t *order;
    uint64_t epoch;
    uint32_t *blocks; /* the order of the runs of training rows, or NULL where the data is small */
    size_t block_count;

    gbs_arena arena;
} gbs_dataset;

/* Which rows a run learns from. */
typedef struct gbs_dataset_plan {
    bool labelled_only;
    bool holds_out; /* unless the config says otherwise */
    bool mixes;     /* the unlabelled rows are not dropped, but mixed into the batches */
} gbs_dataset_plan;

/* Infers the schema unless it has columns already, weighs the rows and holds some out. It resolves
 * config->valid_fraction. */
gbs_status gbs_dataset_open(gbs_dataset *dataset, gbs_schema *schema, const gbs_table *data,
                            gbs_dataset_plan plan, const gbs_context *ctx,
                            const gbs_data_config *reading, gbs_train_config *config);

/* The same for a corpus, from which it builds the vocabulary. */
gbs_status gbs_dataset_open_text(gbs_dataset *dataset, gbs_vocabulary *vocabulary,
                                 const gbs_table *data, const gbs_context *ctx,
                                 const gbs_data_config *reading, gbs_train_config *config);

/* The same once its entries are filled. Rows without any are left out. Unless `valid_entries` has
 * rows, some may be held out. */
gbs_status gbs_dataset_open_entries(gbs_dataset *dataset, const gbs_context *ctx,
                                    gbs_train_config *config);

/* Reads the option "valid", like the data or by a schema, which may be NULL. */
gbs_status gbs_dataset_read_valid(gbs_dataset *dataset, const gbs_schema *schema,
                                  const gbs_context *ctx, const gbs_data_config *reading,
                                  gbs_train_config *config, const gbs_table **table);

/* The last step of opening a dataset: room for the order of its training rows. */
gbs_status gbs_dataset_make_batches(gbs_dataset *dataset, const gbs_train_config *config);

/* The rows of an update. An epoch's batches differ by at most one row, so that none is short. */
gbs_rows gbs_dataset_batch(gbs_dataset *dataset, uint64_t update, const gbs_context *ctx);

/* The most rows that an update has. */
static inline size_t gbs_dataset_max_rows(const gbs_dataset *dataset)
{
    return gbs_div_ceil(dataset->train.count, dataset->batches) *
           (dataset->unlabelled.count > 0 ? 2 : 1);
}

/* A checksum of everything that the run reads. */
uint32_t gbs_dataset_fingerprint(const gbs_dataset *dataset);

/* `status`, unless a file that its rows are mapped from has changed. */
gbs_status gbs_dataset_unless_changed(const gbs_dataset *dataset, gbs_status status);

void gbs_dataset_release(gbs_dataset *dataset);

uint32_t gbs_add_to_checksum(uint32_t before, const gbs_table *table);

#endif
