/* gibbsite: Boltzmann machines. This is the library's one public header.
 *
 * - Whoever receives a handle destroys it, and every destroy accepts NULL.
 * - A call that can fail returns a status, and gbs_last_error() says why in one sentence. On
 *   failure, the handles that it would have returned are NULL.
 * - `options` may be NULL, for the defaults. So may a `report` that the caller does not want. A
 *   call with nothing to tell gives an empty report, to which later releases may add.
 * - Tables and models are read-only to every call that takes them as const, and threads may share
 *   them.
 * - The library never prints, exits or aborts, and ignores the locale.
 * - Later releases only add to this file. A status that the caller does not know is a failure. */
#ifndef GIBBSITE_H
#define GIBBSITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GBS_VERSION "0.2.0"

#ifdef __GNUC__
#define GBS_API __attribute__((visibility("default")))
#else
#define GBS_API
#endif

typedef struct gbs_options gbs_options; /* settings, by name */
typedef struct gbs_table gbs_table;     /* rows of numbers, labels and missing cells */
typedef struct gbs_model gbs_model;     /* a machine, and how it reads a table */
typedef struct gbs_trainer gbs_trainer; /* a training run in progress */
typedef struct gbs_report gbs_report;   /* named results */

/* ---- Status ---------------------------------------------------------------------------------- */

typedef enum gbs_status {
    GBS_OK = 0,
    GBS_ERROR_USAGE = 1,    /* an unknown option, a bad value, or options that do not go together */
    GBS_ERROR_DATA = 2,     /* a table or a model that is damaged, or does not suit the job */
    GBS_ERROR_FILE = 3,     /* a file that cannot be read or written */
    GBS_ERROR_MEMORY = 4,   /* sizes that do not fit in memory */
    GBS_ERROR_DIVERGED = 5, /* training left the range of sensible parameters */
    GBS_CANCELLED = 6,      /* the progress callback asked to stop */
    GBS_ERROR_RANK = 7,     /* the reduce callback failed */
    GBS_ERROR_DEVICE = 8,   /* a GPU that is missing, unfit or lost */
    GBS_ERROR_ENERGY = 9    /* your own energy has failed, or cannot be normalised */
} gbs_status;

/* The message of this thread's latest failure: the place, the cause and the remedy. Any further
 * call on this thread that returns a status may change it, even one that succeeds. */
GBS_API const char *gbs_last_error(void);

/* The version of the library in use, which GBS_VERSION gives for the header. */
GBS_API const char *gbs_version(void);

/* The instruction set of the kernels in use. The variable GIBBSITE_KERNELS can ask for another. */
GBS_API const char *gbs_kernels_name(void);

/* Device number `index` among those that the option "device" can name, as "cuda:0 (NVIDIA H100)";
 * or NULL past the last. The first call loads the drivers. */
GBS_API const char *gbs_device_name(size_t index);

/* The threads of a call whose option "threads" is auto: OMP_NUM_THREADS, or else the cores that the
 * process may use, within OMP_THREAD_LIMIT and its cgroup's quota. Setting 0 brings that back. */
GBS_API size_t gbs_default_threads(void);
GBS_API void gbs_set_default_threads(size_t threads);

/* ---- Options --------------------------------------------------------------------------------- */

/* Called now and then during long work, on the caller's thread: `done` of `total` units (such as
 * "rows" or "sweeps") of `task` are finished. Return false to cancel the work. */
typedef bool (*gbs_progress_fn)(void *user, const char *task, const char *unit, uint64_t done,
                                uint64_t total);

/* Called on the caller's thread with a sentence on what was decided or found. */
typedef void (*gbs_notice_fn)(void *user, bool is_warning, const char *text);

GBS_API gbs_status gbs_options_create(gbs_options **options);
GBS_API void gbs_options_destroy(gbs_options *options);

/* Sets an option from text, as in ("batch_size", "100"). A list option gains one item a call. */
GBS_API gbs_status gbs_options_set(gbs_options *options, const char *name, const char *value);

/* Gives a table to an option that otherwise names a file. The table is borrowed. */
GBS_API gbs_status gbs_options_set_table(gbs_options *options, const char *name,
                                         const gbs_table *table);

GBS_API void gbs_options_set_progress(gbs_options *options, gbs_progress_fn progress, void *user);
GBS_API void gbs_options_set_notice(gbs_options *options, gbs_notice_fn notice, void *user);

/* Replaces `count` floats, or doubles, with their sums over all ranks, which must each get the same
 * bits. It returns false if the work is to end, and must go on doing so from then on. */
typedef bool (*gbs_reduce_fn)(void *user, void *numbers, size_t count, bool doubles);

/* Shares training, annealing and sampling among `ranks` processes, of which this is number `rank`
 * from 0. All must make the same calls with the same data and options, and all get the result.
 * Rank 0 writes the checkpoints, which every rank must be able to read. */
GBS_API gbs_status gbs_options_set_ranks(gbs_options *options, size_t rank, size_t ranks,
                                         gbs_reduce_fn reduce, void *user);

typedef enum gbs_option_field {
    GBS_OPTION_NAME = 0,    /* "batch_size" */
    GBS_OPTION_TYPE = 1,    /* flag, integer, real, choice, text, list, table or sizes */
    GBS_OPTION_VALUES = 2,  /* a placeholder such as "N", or the choices as "sgd|adam" */
    GBS_OPTION_DEFAULT = 3, /* as gbs_options_set() takes it; empty where there is none */
    GBS_OPTION_JOBS = 4,    /* who heeds it, between spaces: commands, "read", "write" or "all" */
    GBS_OPTION_HELP = 5,
    GBS_OPTION_SECTION = 6 /* a title, which the options of one topic share. They lie together */
} gbs_option_field;

/* One field of option number `index`, or NULL past the last option. */
GBS_API const char *gbs_option_describe(size_t index, gbs_option_field field);

/* Whether a kind of model, such as "dbm" or "classifier", has a use for that option. */
GBS_API bool gbs_option_suits(size_t index, const char *model);

/* The candidate that `word` is most likely a slip for, or NULL when none is near. */
GBS_API const char *gbs_nearest_spelling(const char *word, const char *const *candidates,
                                         size_t count);

/* Turns the control characters of UTF-8 text into spaces, with those that force the direction of
 * writing, so that a name from a file cannot steer a terminal. Messages have had this done. */
GBS_API void gbs_blank_controls(char *text);

/* ---- Reports --------------------------------------------------------------------------------- */

/* The number under `key`, with true as 1 and false as 0, or NaN where there is none. */
GBS_API double gbs_report_number(const gbs_report *report, const char *key);

/* The whole report as one JSON object. The text lives as long as the report. */
GBS_API const char *gbs_report_json(const gbs_report *report);

GBS_API void gbs_report_destroy(gbs_report *report);

/* ---- Tables ---------------------------------------------------------------------------------- */

/* Reads a file of any known format, "-" for standard input, or a set such as "builtin:digits".
 * A large array may be mapped. If its file then changes, calls that use the table fail. For that,
 * the first mapping sets a handler of SIGBUS, which passes all other faults on. Parquet is read and
 * written by a child process, a Python with pyarrow, which ends within the call. */
GBS_API gbs_status gbs_table_read(const char *path, const gbs_options *options, gbs_table **table);

/* Copies rows x columns numbers, given row by row. NaN is a missing cell. */
GBS_API gbs_status gbs_table_from_numbers(const double *numbers, size_t rows, size_t columns,
                                          gbs_table **table);

/* Splits lines of UTF-8 into a corpus, as the option "format" = "text" does with a file. A corpus
 * shows as one column of text, with a sentence in each row. */
GBS_API gbs_status gbs_table_from_text(const char *text, const gbs_options *options,
                                       gbs_table **table);

/* Copies `count` rows, from row `first` on, into a table of their own. */
GBS_API gbs_status gbs_table_slice(const gbs_table *table, size_t first, size_t count,
                                   gbs_table **slice);

/* Writes atomically, in the format that the extension names. "-" is CSV on standard output, or
 * plain lines for a corpus. */
GBS_API gbs_status gbs_table_write(const gbs_table *table, const char *path,
                                   const gbs_options *options);

GBS_API size_t gbs_table_rows(const gbs_table *table);
GBS_API size_t gbs_table_columns(const gbs_table *table);

/* A column's name, or NULL where the columns have none. */
GBS_API const char *gbs_table_column_name(const gbs_table *table, size_t column);

/* A cell's number, or NaN where it is missing or outside the table. In a column of text, the number
 * of its label. */
GBS_API double gbs_table_number(const gbs_table *table, size_t row, size_t column);

/* A cell's text in a column of text, or NULL where it is missing or the column holds numbers.
 * A sentence is put together at the first call, so there NULL means that memory ran out. */
GBS_API const char *gbs_table_label(const gbs_table *table, size_t row, size_t column);

/* How training would understand the table: `rows`, and `columns` with name, kind and missing.
 * A corpus has `rows`, `words`, `distinct_words`, and `tokens`, which also counts the end of each
 * sentence. */
GBS_API gbs_status gbs_table_describe(const gbs_table *table, const gbs_options *options,
                                      gbs_report **report);

GBS_API void gbs_table_destroy(gbs_table *table);

/* ---- Tables in bulk, for bindings ------------------------------------------------------------ */

/* A table of rows x columns numbers, of the type that NumPy calls `type` ("u1", "i8", "f4", ...),
 * in this machine's byte order. The strides are in bytes, and NaN is a missing cell. The items may
 * be borrowed, so they must stay as they are until the table is destroyed. */
GBS_API gbs_status gbs_table_from_array(const void *items, const char *type, size_t rows,
                                        size_t columns, ptrdiff_t row_stride,
                                        ptrdiff_t column_stride, gbs_table **table);

/* A sparse table. Row r has the entries from row_starts[r] to before row_starts[r + 1], in rising
 * columns. The items may be borrowed, as above. */
GBS_API gbs_status gbs_table_from_csr(const void *items, const char *type, size_t rows,
                                      size_t columns, const size_t *row_starts,
                                      const uint32_t *entry_columns, gbs_table **table);

/* Adds a copy of a picture of any size to a table for a model of patches. `*album` is NULL at
 * first. `sizes` are its height, its width, and 1 or 3 channels, and its items are packed in that
 * order. `white` is the value of white, or 0 to take 1, 255 or 65535 by the values. */
GBS_API gbs_status gbs_table_add_picture(gbs_table **album, const void *items, const char *type,
                                         const size_t sizes[3], double white);

/* Copies a name for every column, or for every row. Like all texts, they are UTF-8. */
GBS_API gbs_status gbs_table_set_column_names(gbs_table *table, const char *const *names);
GBS_API gbs_status gbs_table_set_row_names(gbs_table *table, const char *const *names);

/* Makes a dense table's column one of text: a cell that holds n stands for labels[n]. */
GBS_API gbs_status gbs_table_set_labels(gbs_table *table, size_t column, const char *const *labels,
                                        size_t count);

/* The shape of one row: no sizes for a single number, and for a picture its height, its width and
 * perhaps its 1 or 3 channels. Any other shape leaves the row flat. */
GBS_API gbs_status gbs_table_set_shape(gbs_table *table, const size_t *sizes, size_t rank);

/* That shape and its rank, which is 1 for a flat row. */
GBS_API size_t gbs_table_shape(const gbs_table *table, size_t sizes[3]);

/* The table's own cells, row by row, and their type: "u1", "f4" or "f8". A sparse table has one for
 * each entry, listed as gbs_table_from_csr() takes them. For a dense one, both lists are NULL. */
GBS_API const void *gbs_table_cells(const gbs_table *table, const char **type,
                                    const size_t **row_starts, const uint32_t **entry_columns);

/* Where the cells start in their file, if they are mapped and so cannot be written to; else 0. */
GBS_API size_t gbs_table_file_offset(const gbs_table *table);

/* What the cells are divided by on their way to a model: 255 for a picture file's, else 1. */
GBS_API double gbs_table_divisor(const gbs_table *table);

/* The letters of an alignment, or NULL for any other table. */
GBS_API const char *gbs_table_alphabet(const gbs_table *table);

/* The texts that a column's numbers stand for, and their count, which is 0 if it holds numbers. */
GBS_API const char *const *gbs_table_labels(const gbs_table *table, size_t column, size_t *count);

/* A row's name, such as a sequence's, or NULL where it has none. */
GBS_API const char *gbs_table_row_name(const gbs_table *table, size_t row);

/* ---- Tables through the Arrow C stream interface --------------------------------------------- */

struct ArrowArrayStream; /* as Apache Arrow defines it */

/* Copies a stream of record batches, and releases it, also on failure. Numbers, booleans and
 * durations (in seconds) become numbers. Texts, categories, dates, times and integers beyond 2^53
 * become labels. Nulls, empty texts and all the cells of any other type are missing. */
GBS_API gbs_status gbs_table_from_arrow(struct ArrowArrayStream *stream, gbs_table **table);

/* The format string of the Arrow type that a column came in, or of a category's values; or NULL.
 * Slices keep it, and so do the results of gbs_impute() and gbs_denoise(). */
GBS_API const char *gbs_table_arrow_format(const gbs_table *table, size_t column);

/* Makes a stream of one batch, which the caller releases, and which may outlive the table. A column
 * gets the type in `formats`, or where that or its item is NULL, the one that it came in. If there
 * is none, or it cannot hold every cell, the cells decide. docs/files.md has the rules. */
GBS_API gbs_status gbs_table_to_arrow(const gbs_table *table, const char *const *formats,
                                      struct ArrowArrayStream *stream);

/* ---- Checks to make before long work --------------------------------------------------------- */

/* Fails unless a file can be written at `path`. An existing one needs the option "force", and must
 * not be one that the options name as an input. */
GBS_API gbs_status gbs_check_output(const char *path, const gbs_options *options);

/* Fails if `path` is the file `input`, under any name or link. */
GBS_API gbs_status gbs_check_output_apart(const char *path, const char *input);

/* The same for a table, whose extension must also name a format that can be written here. */
GBS_API gbs_status gbs_check_table_output(const char *path, const gbs_options *options);

/* ---- Training -------------------------------------------------------------------------------- */

/* Fits a model, from start to end. With the option "checkpoint", a run that is cancelled or
 * diverges leaves its state in that file, and "resume" continues from there. */
GBS_API gbs_status gbs_train(const gbs_table *data, const gbs_options *options, gbs_model **model,
                             gbs_report **report);

/* The same from a trained model, which the option "objective" turns into a classifier, a deep
 * autoencoder, or a better belief network. */
GBS_API gbs_status gbs_finetune(const gbs_model *model, const gbs_table *data,
                                const gbs_options *options, gbs_model **tuned, gbs_report **report);

/* The same runs, a step at a time. `data` and `options` must outlive the trainer. With a NULL
 * `model`, the second call is the first. */
GBS_API gbs_status gbs_trainer_create(const gbs_table *data, const gbs_options *options,
                                      gbs_trainer **trainer);

GBS_API gbs_status gbs_trainer_create_from(const gbs_model *model, const gbs_table *data,
                                           const gbs_options *options, gbs_trainer **trainer);

/* Runs to the end, with progress, and with checkpoints as gbs_train() keeps them. A cancelled run
 * can go on, or give its result. */
GBS_API gbs_status gbs_trainer_run(gbs_trainer *trainer);

/* Makes up to `updates` more updates. */
GBS_API gbs_status gbs_trainer_step(gbs_trainer *trainer, uint64_t updates);

GBS_API bool gbs_trainer_finished(const gbs_trainer *trainer);

/* Writes a checkpoint, which also opens as a model. It replaces any file at `path`. Where there are
 * ranks, all of them must make the call. */
GBS_API gbs_status gbs_trainer_save(const gbs_trainer *trainer, const char *path);

/* A copy of the best model so far, and a report on the run. */
GBS_API gbs_status gbs_trainer_result(const gbs_trainer *trainer, gbs_model **model,
                                      gbs_report **report);

GBS_API void gbs_trainer_destroy(gbs_trainer *trainer);

/* ---- Models ---------------------------------------------------------------------------------- */

GBS_API gbs_status gbs_model_load(const char *path, const gbs_options *options, gbs_model **model);
GBS_API gbs_status gbs_model_save(const gbs_model *model, const char *path,
                                  const gbs_options *options);

/* The bytes of the model's file, in memory, and back. Release them with gbs_bytes_destroy(). */
GBS_API gbs_status gbs_model_to_bytes(const gbs_model *model, const gbs_options *options,
                                      char **bytes, size_t *size);
GBS_API gbs_status gbs_model_from_bytes(const char *bytes, size_t size, const gbs_options *options,
                                        gbs_model **model);
GBS_API void gbs_bytes_destroy(char *bytes);

/* Whether the file starts as a model does, rather than as a table. */
GBS_API bool gbs_is_model_file(const char *path);

/* The model's layers, columns and training options. */
GBS_API gbs_status gbs_model_describe(const gbs_model *model, const gbs_options *options,
                                      gbs_report **report);

/* Parameters as plain .npy arrays in a directory, and back. A name that ends in .png gets a
 * picture of the filters instead, and one that ends in .txt or .vec a word model's vectors. One in
 * .model, .dat or .json gets the format of plmc, adabmDCA or dimod, and those are imported too. */
GBS_API gbs_status gbs_model_export(const gbs_model *model, const char *path,
                                    const gbs_options *options);
GBS_API gbs_status gbs_model_import(const char *path, const gbs_options *options,
                                    gbs_model **model);

/* An export with the alignment whose frequencies a .model holds. `data` may be NULL. */
GBS_API gbs_status gbs_model_export_with(const gbs_model *model, const gbs_table *data,
                                         const char *path, const gbs_options *options);

/* The weights, one row for each unit of the first hidden layer, with the data's picture shape. */
GBS_API gbs_status gbs_model_filters(const gbs_model *model, const gbs_options *options,
                                     gbs_table **filters);

GBS_API void gbs_model_destroy(gbs_model *model);

/* ---- Using a model --------------------------------------------------------------------------- */

/* Reads a table as the model's training data was read: with its marks, decimal mark, index base
 * and alphabet, or as sentences. With a NULL model, it is for the one that the options would train.
 */
GBS_API gbs_status gbs_table_read_for(const gbs_model *model, const char *path,
                                      const gbs_options *options, gbs_table **table);

/* How well the model does on the rows, beside a baseline: their mean log-likelihood with its
 * errors, the accuracy on their labels, their reconstruction error, or their perplexity. */
GBS_API gbs_status gbs_evaluate(const gbs_model *model, const gbs_table *data,
                                const gbs_options *options, gbs_report **report);

/* One number a row, which the option "quantity" chooses. */
GBS_API gbs_status gbs_score(const gbs_model *model, const gbs_table *data,
                             const gbs_options *options, gbs_table **scores, gbs_report **report);

/* Each row's most probable label. A word model lists the likely words after each sentence; with a
 * NULL `data`, after the option "prompt". */
GBS_API gbs_status gbs_predict(const gbs_model *model, const gbs_table *data,
                               const gbs_options *options, gbs_table **answers,
                               gbs_report **report);

/* For a model of ratings, the best items that each user has not rated: `user`, `rank` and `item`.
 * `data` has the users, perhaps with ratings that the model lacks; with NULL, they are its own. */
GBS_API gbs_status gbs_recommend(const gbs_model *model, const gbs_table *data,
                                 const gbs_options *options, gbs_table **lists,
                                 gbs_report **report);

/* The words whose vectors are nearest to that of `word`, with their cosines. */
GBS_API gbs_status gbs_neighbors(const gbs_model *model, const char *word,
                                 const gbs_options *options, gbs_table **neighbors,
                                 gbs_report **report);

/* The means of the top hidden layer, or of the option "layer", for each row. */
GBS_API gbs_status gbs_transform(const gbs_model *model, const gbs_table *data,
                                 const gbs_options *options, gbs_table **features,
                                 gbs_report **report);

/* Does the `job` "score", "transform" or "predict", and writes its table as gbs_table_write()
 * would, but a chunk at a time. The report starts with the table's `rows` and `columns`. With a
 * NULL `path` nothing is written, which is for the ranks after the first. */
GBS_API gbs_status gbs_write_answers(const gbs_model *model, const gbs_table *data, const char *job,
                                     const char *path, const gbs_options *options,
                                     gbs_report **report);

/* Draws `count` rows, in the data's own names and units. */
GBS_API gbs_status gbs_sample(const gbs_model *model, size_t count, const gbs_options *options,
                              gbs_table **samples, gbs_report **report);

/* The same for a conditional model: `count` rows for each row of `data`, given its given columns,
 * or with a history that many further rows of each of its sequences. `data` may be NULL. */
GBS_API gbs_status gbs_sample_with(const gbs_model *model, const gbs_table *data, size_t count,
                                   const gbs_options *options, gbs_table **samples,
                                   gbs_report **report);

/* The table with its missing cells filled, and all else as it was. */
GBS_API gbs_status gbs_impute(const gbs_model *model, const gbs_table *data,
                              const gbs_options *options, gbs_table **filled, gbs_report **report);

/* The table with each cell at its most probable clean value, given the option "noise". */
GBS_API gbs_status gbs_denoise(const gbs_model *model, const gbs_table *data,
                               const gbs_options *options, gbs_table **clean, gbs_report **report);

/* ---- An RBM that its caller keeps, for bindings and for streams of data ---------------------- */

/* An RBM over binary columns, with every parameter at zero. */
GBS_API gbs_status gbs_model_blank(size_t visible, size_t hidden, const gbs_options *options,
                                   gbs_model **model);

/* `count` numbers: the weights, visible x hidden; then the visible biases; then the hidden. A model
 * that is changed, here or below, forgets how it was trained. */
GBS_API gbs_status gbs_model_get_parameters(const gbs_model *model, float *parameters,
                                            size_t count);
GBS_API gbs_status gbs_model_set_parameters(gbs_model *model, const float *parameters,
                                            size_t count);

/* Trains in place by persistent contrastive divergence, for one epoch unless the options say more.
 * `chains` has `count` numbers, a row of hidden values for each chain, and moves on with the model,
 * also in a call that is cancelled. The optimiser starts afresh, and each call needs a new seed. */
GBS_API gbs_status gbs_train_further(gbs_model *model, const gbs_table *data,
                                     const gbs_options *options, float *chains, size_t count,
                                     gbs_report **report);

/* Where a chain from each row stands after one Gibbs sweep, or after the option "steps". */
GBS_API gbs_status gbs_gibbs(const gbs_model *model, const gbs_table *data,
                             const gbs_options *options, gbs_table **rows, gbs_report **report);

/* ---- An energy of your own: P(x) = exp(-E(x)) / Z ---------------------------------------------
 */

/* Writes its answer for each of `count` rows, which lie one after another. It runs on the thread
 * that made the call. It returns NULL, or else a message with which that call is to fail. */
typedef const char *(*gbs_energy_fn)(void *user, const double *rows, size_t count,
                                     const double *parameters, double *answers);

typedef struct gbs_energy {
    size_t columns;
    const char *visible; /* "binary", "spin", "categorical" or "real" */
    size_t levels; /* of a categorical column, whose values count from 0; or 0 for the model's */

    size_t parameter_count;
    const double *parameters; /* those of a new model. They are kept as floats */

    gbs_energy_fn energy;             /* a number a row; infinity where a row is impossible */
    gbs_energy_fn parameter_gradient; /* rows x parameters, or NULL. Only training needs it */
    gbs_energy_fn row_gradient;       /* rows x columns, or NULL. It moves real rows faster */
    void *user;
} gbs_energy;

/* Copies an energy into the options. Training then fits its parameters. A model holds no functions,
 * so gbs_evaluate(), gbs_score(), gbs_sample() and gbs_diagnose() need such options too. */
GBS_API gbs_status gbs_options_set_energy(gbs_options *options, const gbs_energy *energy);

/* The model of the options' energy with its parameters as they are. */
GBS_API gbs_status gbs_model_from_energy(const gbs_options *options, gbs_model **model);

/* Writes the `count` parameters of such a model. */
GBS_API gbs_status gbs_model_get_energy_parameters(const gbs_model *model, double *parameters,
                                                   size_t count);

/* ---- Examining a model ----------------------------------------------------------------------- */

/* The pairs of columns that interact, strongest first: `i` and `j` from 1 and `score`, then the
 * signed `coupling` where columns are numbers, and `name_i` and `name_j` where they have names.
 * Under a focus, `i` and `j` are residues, with `letter_i` and `letter_j`. */
GBS_API gbs_status gbs_couplings(const gbs_model *model, const gbs_options *options,
                                 gbs_table **pairs, gbs_report **report);

/* The same with `coupling_error`, for a pairwise machine of bits or spins and the rows that it was
 * fitted to. `data` may be NULL. */
GBS_API gbs_status gbs_couplings_with(const gbs_model *model, const gbs_table *data,
                                      const gbs_options *options, gbs_table **pairs,
                                      gbs_report **report);

/* The same scores as one picture, which for an alignment is the contact map. */
GBS_API gbs_status gbs_coupling_map(const gbs_model *model, const gbs_options *options,
                                    gbs_table **map, gbs_report **report);

/* A row for every single substitution in each sequence: `sequence`, `mutation` (such as "A24G") and
 * `log_probability_change`. Rows of other labels and bits serve too, under the heading `row`.
 * `sequences` may be NULL for the model's focus. The option "mutants" gives a list to score
 * instead. */
GBS_API gbs_status gbs_mutations(const gbs_model *model, const gbs_table *sequences,
                                 const gbs_options *options, gbs_table **mutations,
                                 gbs_report **report);

/* Whether chains mix, and whether their samples match `data`, which may be NULL. For a tiny model,
 * also the exact transition matrix and the bias of contrastive divergence. */
GBS_API gbs_status gbs_diagnose(const gbs_model *model, const gbs_table *data,
                                const gbs_options *options, gbs_report **report);

/* Writes one self-contained HTML page of verdicts and pictures, atomically. `data` may be NULL. */
GBS_API gbs_status gbs_write_page(const gbs_model *model, const gbs_table *data, const char *path,
                                  const gbs_options *options, gbs_report **report);

#ifdef __cplusplus
}
#endif

#endif
