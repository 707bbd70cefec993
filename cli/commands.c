/* Every command: its operands, its output, its work and its help. */
#include "commands.h"

#include <string.h>

#include "actions.h"
#include "print/console.h"
#include "print/findings.h"

static const operand_kind model = {"MODEL", .may_be_model = true};
static const operand_kind data = {"DATA", .may_be_table = true};
static const operand_kind optional_data = {"DATA", .may_be_table = true, .is_optional = true};
static const operand_kind sequences = {"SEQUENCES", .may_be_table = true, .is_optional = true};
static const operand_kind model_or_data = {"FILE", .may_be_model = true, .may_be_table = true};
static const operand_kind word = {"WORD"};
static const operand_kind folder = {"SOURCE"};

// clang-format off
static const output_kind model_file = {
    "MODEL", "The model file to write, such as model.safetensors.",
    .is_model = true, .check = gbs_check_output};
static const output_kind table_file = {
    "OUT", "The file to write: .csv, .tsv, .parquet, .npy, .txt, .fasta, .png or .jpg. A lone - is "
    "CSV on standard output.",
    .may_be_table = true, .may_be_stream = true, .check = gbs_check_table_output};
static const output_kind arrays_or_picture = {
    "OUT", "The folder for the arrays, a .png file for a picture of the filters, a .txt or "
    ".vec file for word vectors, or a .model, .dat or .json file for another program.",
    .may_be_table = true, .check = check_export_output};
static const output_kind page_file = {
    "OUT.html", "The page to write.",
    .check = gbs_check_output};
static const output_kind demo_folder = {
    "DIR", "The folder for the model and the pictures.",
    .fallback = "gibbsite-demo"};

const command commands[] = {
    {"demo", {NULL}, &demo_folder, .run = run_demo, .epilogue = print_demo_epilogue,
     .summary = "Train on the built-in digits, evaluate, sample and draw",
     "Trains a small machine on 8x8 handwritten digits, measures it on rows that it has not seen, "
     "and writes the model with pictures of the data, the samples and the filters.",
     "-o first-try"},

    {"train", {&data}, &model_file, .run = run_train, .is_shared = true,
     .summary = "Fit a model to data",
     "Fits a model whose type, size and method follow from the data, so no flag but -o is needed. "
     "With --label or --labels it learns to classify. Ctrl-C keeps the run in a checkpoint, and "
     "the same command with --resume ends in the same bytes as an unbroken run.",
     "builtin:digits --hidden 64 -o digits.safetensors",
     "output model hidden visible column label epochs learning_rate valid resume"},

    {"eval", {&model, &data}, NULL, .run = run_eval, .is_shared = true,
     .summary = "Measure how well a model fits data",
     "Gives the mean log-likelihood in nats a row, with its errors, beside that of independent "
     "columns. It is exact where one side of the model can be enumerated, and else comes from "
     "annealed importance sampling. A dbn or a large dbm gets a lower bound. A model with labels "
     "gets its accuracy, log loss and confusion matrix, an autoencoder its reconstruction error, "
     "a model of words or topics its perplexity, and one of ratings its RMSE and nDCG@10.",
     "digits.safetensors builtin:digits --json"},

    {"score", {&model, &data}, &table_file, .run = run_answers, .is_shared = true,
     .summary = "Give one number for each row",
     "Writes each row's log-likelihood, or another quantity. A low log-likelihood marks a row "
     "that is unlike those that the model learnt from. A word model scores each sentence, and an "
     "autoencoder has only --quantity reconstruction-error.",
     "digits.safetensors builtin:digits --quantity free-energy -o scores.csv"},

    {"transform", {&model, &data}, &table_file, .run = run_answers,
     .summary = "Turn rows into the means of the hidden units",
     "Writes the mean of each hidden unit given each row, as features for another model. A deep "
     "model gives its top layer, an autoencoder its code, and a word model a row for each "
     "sentence.",
     "digits.safetensors builtin:digits -o features.npy"},

    {"sample", {&model, &optional_data}, &table_file, .run = run_sample, .is_shared = true,
     .summary = "Draw new rows from a model",
     "Draws rows in the data's own names and units. With --sampler gibbs --steps K, each row "
     "comes from a chain of its own after exactly K sweeps. A word model writes sentences, which "
     "--prompt can start. A conditional model draws -n rows for each row of DATA, or continues each "
     "of its sequences by -n rows.",
     "digits.safetensors -n 100 -o samples.png"},

    {"impute", {&model, &data}, &table_file, .derive = gbs_impute, .copies_cells = true,
     .summary = "Fill missing cells",
     "Writes the table with each missing cell at its best guess: the mean of a number, or the "
     "most probable label. All else comes out as it went in. --draws N writes N random "
     "completions instead, for multiple imputation. A model of patches fills the holes of a photograph, which --mask marks.",
     "penguins.safetensors penguins.csv -o filled.csv"},

    {"denoise", {&model, &data}, &table_file, .derive = gbs_denoise, .copies_cells = true,
     .summary = "Remove noise of a known strength",
     "Writes each cell's most probable clean value, given its whole noisy row and the noise that "
     "--noise states. Missing cells are filled too. An autoencoder removes the noise that it "
     "was trained with. A model of patches cleans a photograph of any size, with --noise in its own grey levels.",
     "digits.safetensors noisy.npy --noise 0.1 -o clean.npy"},

    {"finetune", {&model, &data}, &model_file, .run = run_train, .is_shared = true,
     .summary = "Turn a model into a classifier or a deep autoencoder",
     "Back-propagates through the layers of a trained rbm, dbn, dbm or autoencoder: from labels, "
     "of which a few are enough, or with --objective reconstruct from the rows themselves. "
     "--objective up-down improves a dbn as a model instead.",
     "digits.safetensors builtin:digits --labels builtin:digit-labels -o net.safetensors",
     "output label labels epochs objective from_scratch"},

    {"predict", {&model, &optional_data}, &table_file, .run = run_answers,
     .summary = "Give each row's label, or the likely next words",
     "Writes the most probable label of each row, in the names that training saw. A word model "
     "lists the likely words after each line of DATA, or after --prompt. A model of ratings guesses the "
     "rating of each pair of user and item.",
     "net.safetensors builtin:digits --probabilities -o labels.csv"},

    {"recommend", {&model, &optional_data}, &table_file, .derive = gbs_recommend,
     .summary = "List the best new items for each user",
     "Writes user, rank and item, and never an item that the user has rated. The users are the "
     "model's own, or those of DATA, whose ratings need no training.",
     "movies.safetensors --top 10 -o lists.csv"},

    {"couplings", {&model, &optional_data}, &table_file, .run = run_couplings,
     .summary = "Rank the pairs of columns that interact, or draw their map",
     "Writes i, j and score for each pair, strongest first, with columns counted from 1. In a "
     "protein family, the strongest are contacts. Bits, spins and numbers also get their signed "
     "coupling, and with DATA the standard error of a pairwise machine's. A focus numbers the columns "
     "by its residues. An output that ends in .png gets the map instead.",
     "digits.safetensors -o couplings.csv"},

    {"mutations", {&model, &sequences}, &table_file, .derive = gbs_mutations,
     .summary = "Give the effect of every single substitution",
     "Writes the change in log-probability, in nats, of each substitution in each aligned "
     "sequence, or else in the model's focus. A24G turns the A of residue or column 24 into G. Gaps "
     "and ambiguous letters stay as they are. Rows of other labels and bits serve too. --mutants "
     "scores a list instead.",
     "kunitz.safetensors bpti.fasta -o mutations.csv"},

    {"neighbors", {&model, &word}, NULL, .run = run_neighbors, .print = print_neighbors,
     .summary = "List the words that are nearest to one",
     "Lists the words whose vectors in a word model point most nearly the same way.",
     "words.safetensors king --top 5"},

    {"diagnose", {&model, &optional_data}, NULL, .run = run_diagnose, .print = findings_print,
     .summary = "Check whether chains mix, and whether samples match data",
     "Answers two questions apart: do chains from dispersed starts come to agree, and do their "
     "samples have the data's moments without copying its rows. For a table it adds each column's "
     "histograms, the AUC of boosted trees, and how near samples come to rows; for a tiny model, "
     "the exact transition matrix, its spectral gap, and the bias of CD-k.",
     "digits.safetensors builtin:digits"},

    {"report", {&model, &optional_data}, &page_file, .run = run_report,
     .summary = "Write one HTML page of verdicts and pictures",
     "Writes a page that needs no other file: the likelihood, mixing and fit in plain words, the "
     "learning curve, the weights, samples beside data, and their moments. Where the model has "
     "them, it draws couplings, logos, a confusion matrix, a code in two dimensions, reconstructions "
     "or sentences.",
     "digits.safetensors builtin:digits -o digits.html"},

    {"info", {&model_or_data}, NULL, .run = run_info,
     .summary = "Show what a model or a data file holds",
     "Shows a model's layers, columns and training options, or a data file's columns as training "
     "would understand them. Add --format text for a file of sentences.",
     "builtin:digits"},

    {"convert", {&data}, &table_file, .run = run_convert, .copies_cells = true,
     .summary = "Write data in another format",
     "Reads any input format and writes any output format, with the values unchanged.",
     "builtin:digits -o digits.csv"},

    {"export", {&model, &optional_data}, &arrays_or_picture, .run = run_export,
     .summary = "Write a model's parameters as .npy arrays, or draw them",
     "Writes weights.npy (hidden x visible), visible_bias.npy and hidden_bias.npy into a folder, "
     "with visible_couplings.npy, weights_2.npy and so on where the model has them. An output that "
     "ends in .png gets a picture of the first hidden layer's weights instead, and one that ends "
     "in .txt or .vec gets a word model's vectors in the text format of word2vec. One in .model "
     "is for plmc and EVcouplings, with the frequencies of DATA; .dat is for adabmDCA, and .json "
     "for dimod.",
     "digits.safetensors -o arrays"},

    {"import", {&folder}, &model_file, .run = run_import,
     .summary = "Make a model from .npy arrays, or from another program's file",
     "Reads plmc's .model, adabmDCA's parameters, dimod's JSON, or else a folder of "
     "the arrays that export writes, from whichever program made them. There, units are binary "
     "unless --visible, --hidden-kind or the folder's columns.json says otherwise. Couplings make "
     "a bm, and several layers need --model dbm or dbn. --graph keeps only the listed pairs, and "
     "where there is no visible_couplings.npy, its third column gives their couplings.",
     "arrays -o imported.safetensors"},
};
// clang-format on

const size_t command_count = COUNT_OF(commands);

gbs_status command_find(const char *name, const command **found)
{
    const char *names[COUNT_OF(commands)];

    for (size_t i = 0; i < command_count; i++) {
        *found = &commands[i];
        names[i] = commands[i].name;
        if (strcmp(names[i], name) == 0)
            return GBS_OK;
    }

    const char *near = gbs_nearest_spelling(name, names, command_count);
    if (near != NULL)
        return FAIL(GBS_ERROR_USAGE, "there is no command \"%s\"; did you mean %s?", name, near);
    if (name[0] == '-')
        return FAIL(GBS_ERROR_USAGE, "a command must come before %s; see gibbsite --help", name);
    return FAIL(GBS_ERROR_USAGE, "there is no command \"%s\"; gibbsite --help lists them", name);
}

size_t command_operand_count(const command *chosen)
{
    size_t count = 0;

    while (count < MAX_OPERANDS && chosen->operands[count] != NULL)
        count++;
    return count;
}

void command_append_usage(const command *chosen, char *text, size_t size)
{
    const output_kind *output = chosen->output;

    text_append(text, size, "gibbsite %s", chosen->name);
    for (size_t i = 0; i < command_operand_count(chosen); i++)
        text_append(text, size, chosen->operands[i]->is_optional ? " [%s]" : " %s",
                    chosen->operands[i]->placeholder);
    if (output != NULL)
        text_append(text, size, output->fallback != NULL ? " [-o %s]" : " -o %s",
                    output->placeholder);
}
