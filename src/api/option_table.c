/* Every option: its name, type, values, default, jobs, help and range. */
#include "api/option_table.h"

#include "api/model_types.h"
#include "base/kind_list.h"
#include "data/schema/context.h"

#define AT(member) offsetof(gbs_options, member)
#define NAMED(option, member, kind) .name = #option, {AT(member)}, GBS_TYPE_##kind
// NOLINTBEGIN(bugprone-macro-parentheses): these are the names of members
#define OPTION(config, field, kind) NAMED(field, config.field, kind)
#define SHARED(one, other, field, kind)                                                            \
    .name = #field, {AT(one.field), AT(other.field)}, GBS_TYPE_##kind
// NOLINTEND(bugprone-macro-parentheses)
#define RANGE(low, high) .least = (low), .most = (high)
#define RECIPE .in_recipe = true
#define OPENS(title) .section = (title)

#define ON(subject) .topic = GBS_ON_##subject
#define ON_EITHER(one, other) .topic = (GBS_ON_##one | GBS_ON_##other)

/* "|rbm|bm", and so on. */
#define MODEL_CHOICE(type, name) "|" name
#define SAMPLER_CHOICE(number, transition, name) "|" name

/* Rows, chains and units are numbered in 32 bits. */
#define MOST 2e9

// clang-format off
const gbs_option gbs_option_table[] = {
    {NAMED(model, model, CHOICE), &GBS_EACH_MODEL_TYPE(MODEL_CHOICE)[1], "auto", "train info import",
     "The type of model. With auto, a table gets a table model and an alignment a fully visible "
     "bm, unless a flag needs an RBM, which all other data gets. A bm has couplings inside a layer, "
     "a dbn is a deep belief network, and a dbm a deep Boltzmann machine.", RECIPE,
     OPENS("The model")},
    {OPTION(train.model, hidden, SIZES), "N[,N...]", "auto", "train",
     "The number of hidden units, or that of each layer of a deep model. 0 makes a bm fully "
     "visible.", RANGE(0, MOST), RECIPE},
    {OPTION(train.model, hidden_kind, TEXT), "KIND", "binary", "train import",
     "The kind of the hidden units, or several kinds to share them, as in binary,relu.", RECIPE,
     ON(HIDDEN_KINDS)},
    {OPTION(train.model, hidden_levels, INTEGER), "N", "4", "train import",
     "How many values a categorical or binomial hidden unit has.", RANGE(2, 4096), RECIPE,
     ON(HIDDEN_KINDS)},
    {OPTION(train, init, TEXT), "MODEL", "", "train",
     "Start from this model, with its columns. A larger --hidden adds units to it.",
     ON(INIT)},
    {OPTION(job, layer, INTEGER), "N", "auto", "transform",
     "The hidden layer, counted from 1; auto is the top one.", RANGE(1, MOST)},

    {OPTION(data, visible, TEXT), "KIND", "auto", "train info import",
     "The kind of every column: " GBS_KIND_NAMES "ordinal, or auto, by which each column's values "
     "decide.", RECIPE, ON(COLUMNS),
     OPENS("Columns and rows")},
    {OPTION(data, column, LIST), "NAME=KIND", "", "train info",
     "The kind of one column, by name or by number from 1. The kind ignore sets it aside, and "
     "binomial:N states the trials.", RECIPE, ON_EITHER(COLUMNS, DOCUMENTS)},
    {OPTION(data, dates, CHOICE), "auto|day-first|month-first", "auto", "train info",
     "The order of dates such as 01/02/2024. The model remembers it.", RECIPE, ON(COLUMNS)},
    {OPTION(data, keep_totals, FLAG), "", "off", "train info",
     "Learn from a row even if it is the sum of others.", RECIPE, ON(COLUMNS)},
    {OPTION(data, scale, REAL), "X", "1", "train info import",
     "Divide the values by X first. The model remembers it.", RANGE(1e-30, 1e30), RECIPE,
     ON(COLUMNS)},
    {OPTION(data, binarize, CHOICE), "sample|threshold|none", "sample", "train import",
     "Grey values under binary units are drawn anew each epoch, cut at one half, or kept.", RECIPE,
     ON(COLUMNS)},
    {OPTION(data, weights, TABLE), "COLUMN|FILE", "", "train finetune",
     "Row weights: a column of the data, or a file with one number a row.", ON(COLUMNS)},

    {SHARED(data, data.read, label, TEXT), "COLUMN", "", "train finetune eval diagnose report info",
     "The column that holds each row's class, by name or by number from 1.", RECIPE,
     ON(COLUMNS),
     OPENS("Labels")},
    {OPTION(data, labels, TABLE), "FILE", "", "train finetune eval diagnose report info",
     "A file with one class a row. A missing label marks an unlabelled row, and so does -1 unless "
     "another class is negative, or the labels are just -1 and +1. A folder gives the subfolder of "
     "each of its pictures.", ON(LABELS)},
    {OPTION(train, valid_labels, TABLE), "FILE", "", "train finetune",
     "A file with one class for each row of --valid.", ON(LABELS)},
    {OPTION(train, label_loss, CHOICE), "log|margin|none", "log", "train",
     "How an RBM learns its labels: by P(label | row), by a margin between free energies, or only "
     "as one more column.", RECIPE, ON(LABEL_LOSS)},
    {OPTION(train, generative_weight, REAL), "X", "auto", "train",
     "With labels, the weight of the rows' own likelihood: 0 is purely discriminative.",
     RANGE(0, 1e6), RECIPE, ON(LABEL_LOSS)},
    {OPTION(job, probabilities, FLAG), "", "off", "predict",
     "Write the probability of every class, a column each, in place of the labels.", ON(LABELS)},

    {OPTION(train, epochs, INTEGER), "N", "auto", "train finetune",
     "Passes over the training rows.", RANGE(1, MOST), RECIPE,
     OPENS("Steps and penalties")},
    {OPTION(train, pretrain_epochs, INTEGER), "N", "auto", "train",
     "Passes for each layer on its own, before those of a dbm or an autoencoder are joined; "
     "or for the regression that a conditional model starts from.",
     RANGE(1, MOST), RECIPE, ON(PRETRAINING)},
    {OPTION(train, batch_size, INTEGER), "N", "100", "train finetune",
     "The most rows in one update.", RANGE(1, MOST), RECIPE},
    {NAMED(optimizer, train.optimizer.rule, CHOICE), "auto|sgd|adam|lbfgs", "auto",
     "train finetune",
     "How a gradient becomes a step. With auto it is adam, or lbfgs for the pseudo-likelihood of "
     "a fully visible machine.", RECIPE},
    {OPTION(train.optimizer, learning_rate, REAL), "X", "auto", "train finetune",
     "The rate at the start of the run.", RANGE(0, 1e30), RECIPE},
    {OPTION(train.optimizer, decay, CHOICE), "linear|none", "linear", "train finetune",
     "The rate falls to zero over the run, or stays as it is.", RECIPE},
    {OPTION(train.optimizer, momentum, REAL), "X", "0", "train finetune",
     "The share of its last step that sgd repeats.", RANGE(0, 0.9999), RECIPE},
    {OPTION(train.optimizer, l1, REAL), "X", "0", "train finetune",
     "The penalty X |w| on each weight.", RANGE(0, 1e30), RECIPE},
    {OPTION(train.optimizer, l2, REAL), "X", "auto", "train finetune",
     "The penalty X w^2 / 2 on each weight.", RANGE(0, 1e30), RECIPE},
    {OPTION(train.optimizer, sparsity, REAL), "X", "0", "train finetune",
     "The mean activity to hold binary hidden units near; 0 sets no target.", RANGE(0, 0.999),
     RECIPE, ON(COLUMNS)},
    {OPTION(train.optimizer, sparsity_cost, REAL), "X", "1", "train finetune",
     "How hard units are pulled to --sparsity. In sparse coding, the price of each number in a "
     "code.", RANGE(0, 1e30), RECIPE, ON(COLUMNS)},
    {OPTION(train.optimizer, centering, CHOICE), "on|off", "on", "train",
     "Take the weights' gradient about the units' running means.", RECIPE, ON(CHAINS)},
    {OPTION(train, rounding, CHOICE), "on|off", "on", "train",
     "Let cd and pcd round a large model's weights and products, which is over twice as fast.",
     RECIPE, ON(CHAINS)},

    {OPTION(train, method, CHOICE),
     "auto|cd|pcd|fpcd|pt|ptt|exact|pseudo-likelihood|score-matching|ratio-matching|next-word|"
     "grow", "auto",
     "train",
     "How the model learns: mostly, where the gradient's negative phase comes from.", RECIPE,
     ON(METHOD),
     OPENS("Methods and chains")},
    {OPTION(train, positive_phase, CHOICE), "means|draws", "means", "train",
     "Hidden units enter the data's statistics by their means, or by drawn states, as in Bengio's "
     "Algorithm 1.", RECIPE, ON(CHAINS)},
    {NAMED(sampler, job.sampler.kind, CHOICE), "auto" GBS_EACH_TRANSITION(SAMPLER_CHOICE), "auto",
     "sample diagnose report",
     "How chains move. With auto, they use tempering if Gibbs sampling does not mix. With anneal, "
     "they cool into states of low energy.", ON(CHAINS)},
    {SHARED(train, job.sampler, steps, INTEGER), "K", "auto",
     "train finetune sample diagnose report impute denoise",
     "Gibbs sweeps: for each update in training, and otherwise for each chain.", RANGE(1, MOST),
     RECIPE, ON(METHOD)},
    {SHARED(train, job.sampler, chains, INTEGER), "N", "auto", "train sample impute denoise",
     "Chains: negative ones in training, those that run at once in sampling, and otherwise those for "
     "each row.", RANGE(1, MOST), RECIPE, ON(CHAINS)},
    {SHARED(train, job.sampler, rungs, INTEGER), "N", "auto", "train sample diagnose report",
     "The temperatures on a tempering ladder.", RANGE(2, 1024), RECIPE, ON(CHAINS)},
    {OPTION(train, jumps, CHOICE), "on|off", "on", "train",
     "Let training's chains jump between clusters where they need to. With off, pcd is the "
     "textbook's, and clusters can get the wrong shares.", RECIPE, ON(CHAINS)},
    {SHARED(train, job.sampler, scan, CHOICE), "systematic|random", "systematic",
     "train sample diagnose report",
     "A sweep visits units that are coupled to each other in order, or at random.", RECIPE,
     ON(PAIRS)},
    {OPTION(job.sampler, temperature, REAL), "T", "auto", "sample",
     "Divide the energy by T; auto is 1. With --sampler anneal, where the cooling ends.",
     RANGE(1e-6, 1e6)},
    {OPTION(job, clamp, LIST), "COLUMN=VALUE", "", "sample",
     "Hold a column, by name or by number from 1, and draw the others given it.", ON(CHAINS)},

    {SHARED(train, job, valid, TABLE), "FILE", "", "train finetune diagnose report",
     "Held-out rows. Training monitors them, to keep the best model. A diagnosis sets their "
     "nearness to the data beside that of the samples.",
     OPENS("Held-out rows and checkpoints")},
    {OPTION(train, valid_fraction, REAL), "X", "auto", "train finetune",
     "The share of the rows to hold out; 0 trains on all.", RANGE(0, 0.9), RECIPE},
    {OPTION(train, patience, INTEGER), "N", "auto", "train finetune",
     "Stop after N checks of the held-out rows without a new best; auto runs to the end.",
     RANGE(1, MOST), RECIPE},
    {OPTION(train, monitor, CHOICE), "auto|none", "auto", "train finetune",
     "With none, nothing is evaluated during or after training.", RECIPE},
    {OPTION(train, checkpoint, TEXT), "FILE", "", "train finetune",
     "Where an unfinished run is kept. The command uses the output's name plus .checkpoint."},
    {OPTION(train, checkpoint_seconds, REAL), "X", "60", "train finetune",
     "The time between checkpoints.", RANGE(0, 1e30)},
    {OPTION(train, resume, FLAG), "", "off", "train finetune",
     "Continue an interrupted run of the same command."},

    {OPTION(job, quantity, CHOICE),
     "log-likelihood|free-energy|pseudo-likelihood|reconstruction-error",
     "log-likelihood", "score",
     "The number to give for each row.",
     OPENS("Scores")},
    {OPTION(job, percentile, FLAG), "", "off", "score",
     "Add each row's percentile among the training rows, by free energy; a low one is unusual."},
    {OPTION(job, explain, INTEGER), "N", "0", "score",
     "Add the N columns of each row that surprise the model most.", RANGE(0, 1000)},
    {OPTION(job.log_z, estimator, CHOICE), "auto|exact|ais", "auto", "eval score report",
     "Find log Z by enumeration, or by annealed importance sampling."},
    {OPTION(job.log_z, ais_steps, INTEGER), "N", "auto", "eval score report",
     "Temperatures between the independent model and this one.", RANGE(1, MOST)},
    {OPTION(job.log_z, ais_chains, INTEGER), "N", "auto", "eval score report",
     "Independent annealing runs.", RANGE(2, MOST)},
    {OPTION(job, show_rows, FLAG), "", "off", "report",
     "Show a few rows of a table or an alignment on the page, which otherwise holds none."},

    {OPTION(job, draws, INTEGER), "N", "0", "impute",
     "Write N tables of random draws, one below another, in place of the best guess.",
     RANGE(0, 1e6),
     OPENS("Holes and noise")},
    {OPTION(job, keep_blanks, FLAG), "", "off", "sample",
     "Draw blank cells as the training rows of a table model had them.", ON(COLUMNS)},
    {SHARED(train, job, noise, REAL), "P", "0", "denoise train finetune",
     "The chance that a bit or label was changed, or the deviation of the noise on a number. An "
     "autoencoder learns to remove it.", RANGE(0, 1e30), RECIPE, ON(DECODER)},
    {OPTION(job, column_noise, LIST), "COLUMN=P", "", "denoise",
     "The noise of one column, where it differs from the rest; 0 trusts the column."},

    {OPTION(train.model, graph, TABLE), "EDGES", "", "train import",
     "A file of pairs of columns, by name or by number from 1: a bm couples only these. If it names "
     "hidden units, as h1 or h2, that holds for those too.",
     ON(PAIRS),
     OPENS("Spins and alignments")},
    {OPTION(train.model, tied, CHOICE), "auto|on|off", "auto", "train finetune",
     "With on, a fully visible bm has one coupling and one field for all its units, and a decoder "
     "uses the encoder's weights. With auto, only the decoder of train does so.", RECIPE,
     ON_EITHER(DECODER, PAIRS)},
    {OPTION(train.model, synchrony, FLAG), "", "off", "train",
     "Give a fully visible bm of bits or spins a weight for each number of units that are on: the "
     "K-pairwise model.", RECIPE, ON(PAIRS)},
    {OPTION(data, identity, REAL), "X", "0.8", "train finetune",
     "Sequences at least this alike share one row's weight; 0 turns that off.", RANGE(0, 1),
     RECIPE, ON(COLUMNS)},
    {OPTION(train, gaps, CHOICE), "letter|ignore", "letter", "train",
     "An alignment's gap is a letter, or pseudo-likelihood leaves out each term that has one.",
     RECIPE, ON(PAIRS)},
    {OPTION(train, target_pearson, REAL), "X", "0", "train",
     "Stop once the chains' pair correlations have this Pearson with the data's; 0 sets no target.",
     RANGE(0, 1), RECIPE, ON(CHAINS)},
    {OPTION(job, mutants, TABLE), "FILE", "", "mutations",
     "The mutants to score, such as V104I:D111K: one a line, or in a table's column mutant."},

    {OPTION(data, given, LIST), "COLUMNS", "", "train",
     "Model the other columns given these, which are names or numbers from 1 between commas.",
     RECIPE, ON(CONTEXT),
     OPENS("Given columns and sequences")},
    {OPTION(data, history, INTEGER), "N", "0", "train",
     "Model each row given the N rows before it.", RANGE(0, GBS_MAX_HISTORY), RECIPE, ON(CONTEXT)},
    {OPTION(data, by, TEXT), "COLUMN", "", "train",
     "The column that names each row's sequence. Without it, all rows are one sequence.", RECIPE,
     ON(CONTEXT)},

    {OPTION(train.model, filter, INTEGER), "N", "auto", "train",
     "The side of a convolutional model's filters, in pixels. --hidden counts them.", RANGE(1, 22),
     RECIPE, ON(FILTERS),
     OPENS("Pictures")},
    {OPTION(train.model, pool, INTEGER), "N", "auto", "train",
     "The side of its pools, in each of which at most one unit is on.", RANGE(1, 16), RECIPE,
     ON(FILTERS)},
    {OPTION(train.model, patch, INTEGER), "N", "auto", "train",
     "Model the patches of N x N pixels in photographs of any sizes, for denoise and impute. With "
     "--model patches, auto is 8.", RANGE(2, GBS_MAX_PATCH_SIDE), RECIPE, ON(PATCHES)},
    {OPTION(job, mask, TABLE), "FILE", "", "impute",
     "A picture that is nonzero at each hole of a photograph. Without it, the holes are the fully "
     "transparent pixels.", ON(PATCHES)},

    {OPTION(data, vocabulary, INTEGER), "N", "auto", "train",
     "The most words that a model of text keeps; the rarer become <unk>. With auto, all are kept, "
     "or 5,000 for topics.", RANGE(1, MOST), RECIPE, ON_EITHER(WORDS, DOCUMENTS),
     OPENS("Text")},
    {OPTION(data, min_count, INTEGER), "N", "1", "train",
     "Words that come fewer times than this become <unk>.", RANGE(1, MOST), RECIPE,
     ON_EITHER(WORDS, DOCUMENTS)},
    {OPTION(train.model, window, INTEGER), "N", "3", "train",
     "The words that a word model sees together.", RANGE(2, 16), RECIPE, ON(WORDS)},
    {OPTION(train.model, embedding, INTEGER), "N", "64", "train",
     "The numbers in each word's vector.", RANGE(1, 4096), RECIPE, ON(WORDS)},
    {OPTION(train, word_sampler, CHOICE), "mh|exact", "mh", "train",
     "Chains redraw a word by Metropolis-Hastings, or from the whole vocabulary.", RECIPE,
     ON(WORDS)},
    {OPTION(train, mh_steps, INTEGER), "N", "50", "train",
     "The words proposed for each such draw.", RANGE(1, 1e6), RECIPE, ON(WORDS)},
    {OPTION(job, prompt, TEXT), "TEXT", "", "sample predict",
     "The words that a sentence starts with.", ON(WORDS)},
    {OPTION(job, longest, INTEGER), "N", "200", "sample",
     "The most words to draw for one sentence.", RANGE(1, MOST), ON(WORDS)},
    {OPTION(job, top, INTEGER), "N", "10", "predict neighbors recommend",
     "How many words or items to list.", RANGE(1, MOST), ON_EITHER(WORDS, RATINGS)},

    {OPTION(train, forget_users, FLAG), "", "off", "train",
     "Keep no user's id or ratings in the model, so that it can be handed on.", RECIPE,
     ON(RATINGS),
     OPENS("Ratings")},
    {OPTION(job, rated, TABLE), "FILE", "", "predict eval score report",
     "Ratings that the model does not keep: those of new users, or later ones.", ON(RATINGS)},

    {OPTION(train, objective, CHOICE), "classify|reconstruct|up-down", "classify", "finetune",
     "Back-propagate from labels, unroll into a deep autoencoder, or improve a dbn as a model of "
     "the rows.",
     OPENS("Nets")},
    {OPTION(train, from_scratch, FLAG), "", "off", "finetune",
     "Train the same net from random weights, to see what pre-training gave.", RECIPE,
     ON(NETS)},
    {OPTION(train.model, see_input, FLAG), "", "off", "finetune",
     "The classifier sees the row itself as well as the top layer.", RECIPE, ON(CLASSIFIER)},
    {OPTION(train, self_training, REAL), "X", "1", "finetune",
     "The weight of unlabelled rows, which teach a classifier its own confident guesses through "
     "noise; 0 leaves them out.", RANGE(0, 1e3), RECIPE, ON(CLASSIFIER)},
    {OPTION(train, dropout, REAL), "P", "auto", "train finetune",
     "The chance that a net's hidden unit, or a number in the vector of an earlier word, is left "
     "out of a training row.", RANGE(0, 0.95), RECIPE, ON_EITHER(NETS, WORDS)},
    {OPTION(train, corruption, REAL), "P", "auto", "train finetune",
     "The chance that a net's input cell is left out of a training row. It makes an autoencoder a "
     "denoising one; 0 keeps it plain.",
     RANGE(0, 0.95), RECIPE, ON(NETS)},
    {OPTION(train, code_noise, REAL), "X", "0", "train finetune",
     "The deviation of the noise on the input to an autoencoder's code.", RANGE(0, 1e3), RECIPE,
     ON(DECODER)},

    {OPTION(data.read, format, CHOICE), "auto|delimited|libsvm|fasta|a2m|text", "auto", "read",
     "The format of a text file, where its content leaves doubt. With text, each line is a "
     "sentence.",
     OPENS("Reading data")},
    {OPTION(data.read, tokenize, CHOICE), "spaces|words", "spaces", "read",
     "Sentences split at white space. With words, they also split at punctuation and lose their "
     "capitals.", RECIPE, ON(WORDS)},
    {OPTION(data.read, header, CHOICE), "auto|yes|no", "auto", "read",
     "Whether the first row of delimited text names the columns."},
    {OPTION(data.read, separator, CHOICE), "auto|comma|semicolon|tab|space", "auto", "read",
     "What stands between the cells of delimited text."},
    {OPTION(data.read, decimal, CHOICE), "auto|point|comma", "auto", "read",
     "The decimal mark of delimited text."},
    {OPTION(data.read, skip_lines, INTEGER), "N", "auto", "read",
     "Lines of title above delimited text.", RANGE(0, MOST)},
    {OPTION(data.read, missing, LIST), "MARK", "", "read",
     "A further mark of a missing cell, beside empty, NA, N/A, NULL, NaN and ?. The model "
     "remembers it."},
    {OPTION(data.read, not_missing, LIST), "TEXT", "", "read train finetune info",
     "A value that only looks like a missing cell, as the country NA or the class -1 does.",
     ON(COLUMNS)},
    {OPTION(data.read, encoding, TEXT), "NAME", "", "read",
     "The encoding of a text file that is not UTF-8, such as windows-1251 or shift_jis."},
    {OPTION(data.read, alphabet, TEXT), "auto|protein|dna|rna|LETTERS", "auto", "read import",
     "The letters of an alignment: protein, dna, rna, or the letters themselves."},
    {OPTION(data.read, focus, TEXT), "NAME", "", "read",
     "The sequence of an alignment whose capitals choose the columns, and whose residues number "
     "them. The model remembers it."},
    {OPTION(data.read, shape, TEXT), "HEIGHTxWIDTH", "", "read write",
     "The shape of the picture in each row, such as 28x28. Picture files are resized to it."},
    {OPTION(data.read, verbatim, FLAG), "", "off", "",
     "Keep the spelling of each number that is read, to write it back as it was."},
    {OPTION(data, as_given, FLAG), "", "off", "",
     "A model of plain bits that keeps its greys takes any number x as it is: one outside [0, 1] "
     "gets a warning, and the pseudo-likelihood sets x against 1 - x."},

    {OPTION(ctx, seed, INTEGER), "N", "0", "all",
     "The seed of every random choice.", RANGE(0, 0x1p63), RECIPE,
     OPENS("Running")},
    {OPTION(ctx, threads, INTEGER), "N", "auto", "all",
     "Threads to use. Results do not depend on it.", RANGE(1, 1024)},
    {NAMED(device, ctx.device_name, TEXT), "NAME", "cpu", "train sample eval score transform",
     "Where to run: cpu, gpu, cuda or opencl. A number picks one of several, as in cuda:1, and "
     "--version lists them. Results do not depend on it."},
    {OPTION(ctx, force, FLAG), "", "off", "all",
     "Replace an existing output."},
};
// clang-format on

const size_t gbs_option_count = GBS_COUNT_OF(gbs_option_table);
