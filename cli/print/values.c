/* Labels, units and numbers with their errors. A key that is not listed here still reads well. */
#include "print/values.h"

#include <math.h>
#include <string.h>

#include "gibbsite.h"

enum {
    SHOWN_ITEMS = 6,
    MAX_DECIMALS = 6
};

static const char error_suffix[] = "_error";

typedef struct wording {
    const char *key, *label, *unit;
    bool may_be_bound; /* it is one where the estimator says so */
} wording;

static const char percent[] = "%"; /* as a unit, it also multiplies by a hundred */

static const wording wordings[] = {
    {"log_likelihood", "log-likelihood", "nats a row", true},
    {"independent_log_likelihood", "independent columns", "nats a row"},
    {"reverse_log_likelihood", "by reverse AIS", "nats a row", true},
    {"valid_log_likelihood", "held-out log-likelihood", "nats a row", true},
    {"train_log_likelihood", "training log-likelihood", "nats a row", true},
    {"log_z", "log Z", "nats"},

    {"accuracy", "accuracy", percent},
    {"valid_accuracy", "held-out accuracy", percent},
    {"train_accuracy", "training accuracy", percent},
    {"majority_accuracy", "commonest class", percent},
    {"log_loss", "log loss", "nats a row"},

    {"reconstruction_error", "reconstruction error", "nats a row"},
    {"valid_reconstruction_error", "held-out reconstruction error", "nats a row"},
    {"train_reconstruction_error", "training reconstruction error", "nats a row"},
    {"squared_error", "squared error", "a row"},
    {"valid_perplexity", "held-out perplexity"},
    {"train_perplexity", "training perplexity"},

    {"rmse", "RMSE"},
    {"biases_rmse", "RMSE of the biases"},
    {"ndcg", "nDCG@10"},
    {"popularity_ndcg", "nDCG@10 of popularity"},

    {"train_rows", "training rows"},
    {"valid_rows", "held-out rows"},
    {"acceptance", "accepted moves", percent},
    {"r_hat", "R-hat"},
    {"cd_start", "CD starts from"},
    {"cd_bias", "bias of CD-k"},
    {0}};

/* These come first in a report that counts tokens. */
static const wording for_sentences[] = {
    {"rows", "sentences"},
    {"train_rows", "training windows"},
    {"valid_rows", "held-out windows"},
    {"log_likelihood", "log-likelihood", "nats a sentence"},
    {"independent_log_likelihood", "unigram log-likelihood", "nats a sentence"},
    {0}};

static const wording for_documents[] = {
    {"rows", "documents"},
    {"log_likelihood", "log-likelihood", "nats a document"},
    {"independent_log_likelihood", "unigram log-likelihood", "nats a document"},
    {0}};

static const wording for_patches[] = {
    {"rows", "pictures"},
    {"train_rows", "patches an epoch"},
    {"valid_rows", "held-out patches"},
    {"log_likelihood", "log-likelihood", "nats a patch"},
    {"valid_log_likelihood", "held-out log-likelihood", "nats a patch", true},
    {"train_log_likelihood", "training log-likelihood", "nats a patch", true},
    {"gaussian_log_likelihood", "a single Gaussian", "nats a patch"},
    {0}};

static const wording *find_wording(const wording *list, const char *key)
{
    while (list->key != NULL && strcmp(list->key, key) != 0)
        list++;
    return list;
}

/* An unlisted key gets one that is all empty. `object` may be NULL. */
static const wording *wording_of(const json_t *object, const char *key)
{
    const wording *special = find_wording(
        json_object_get(object, "empty_documents") != NULL ? for_documents : for_sentences, key);

    if (special->key != NULL && json_object_get(object, "tokens") != NULL)
        return special;
    if (json_object_get(object, "gaussian_log_likelihood") != NULL &&
        find_wording(for_patches, key)->key != NULL)
        return find_wording(for_patches, key);
    return find_wording(wordings, key);
}

void append_label(char phrase[PHRASE_SIZE], const json_t *object, const char *key)
{
    const char *known = wording_of(object, key)->label;
    char *label = phrase + strlen(phrase);

    text_append(phrase, PHRASE_SIZE, "%s", known != NULL ? known : key);
    text_replace(label, '_', ' ');
    gbs_blank_controls(label);
}

static void append_items(char phrase[PHRASE_SIZE], const json_t *list)
{
    const size_t count = json_array_size(list);

    for (size_t i = 0; i < count && i < SHOWN_ITEMS; i++) {
        text_append(phrase, PHRASE_SIZE, "%s", i > 0 ? ", " : "");
        append_value(phrase, json_array_get(list, i));
    }
    if (count > SHOWN_ITEMS)
        text_append(phrase, PHRASE_SIZE, " and %zu more", count - SHOWN_ITEMS);
}

static void append_members(char phrase[PHRASE_SIZE], json_t *object)
{
    const char *separator = "";

    for (const char *key = first_key(object); key != NULL; key = next_key(object, key)) {
        text_append(phrase, PHRASE_SIZE, "%s", separator);
        append_label(phrase, object, key);
        text_append(phrase, PHRASE_SIZE, " ");
        append_value(phrase, json_object_get(object, key));
        separator = ", ";
    }
}

void append_value(char phrase[PHRASE_SIZE], json_t *value)
{
    if (json_is_object(value))
        append_members(phrase, value);
    else if (json_array_size(value) > 0)
        append_items(phrase, value);
    else if (json_is_string(value))
        text_append(phrase, PHRASE_SIZE, "%s", json_string_value(value));
    else if (json_is_integer(value))
        text_append(phrase, PHRASE_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        text_append(phrase, PHRASE_SIZE, "%.6g", json_real_value(value));
    else if (json_is_boolean(value))
        text_append(phrase, PHRASE_SIZE, "%s", json_is_true(value) ? "yes" : "no");
    else
        text_append(phrase, PHRASE_SIZE, "none");
    gbs_blank_controls(phrase);
}

/* Both numbers end at the error's second digit. */
static void append_with_error(char phrase[PHRASE_SIZE], double value, double error)
{
    const int decimals = (int)fmin(fmax(1 - floor(log10(error)), 0), MAX_DECIMALS);

    text_append(phrase, PHRASE_SIZE, "%.*f ± %.*f", decimals, value, decimals, error);
}

static void append_number(char phrase[PHRASE_SIZE], const json_t *object, const char *key,
                          const char *unit)
{
    json_t *value = json_object_get(object, key);
    const double scale = unit == percent ? 100 : 1;
    char error_key[PHRASE_SIZE] = "";

    text_append(error_key, sizeof error_key, "%s%s", key, error_suffix);

    const double error = json_number_value(json_object_get(object, error_key));

    if (error > 0)
        append_with_error(phrase, scale * json_number_value(value), scale * error);
    else if (unit == percent)
        text_append(phrase, PHRASE_SIZE, "%.4g", scale * json_number_value(value));
    else
        append_value(phrase, value);
    if (unit != NULL)
        text_append(phrase, PHRASE_SIZE, " %s", unit);
}

/* What comes before "bound" in the name of the estimator, or -1 if that is no bound. */
static int bound_prefix(const char *estimator)
{
    const char *found = estimator != NULL ? strstr(estimator, "bound") : NULL;

    return found != NULL ? (int)(found - estimator) : -1;
}

void append_measure(char phrase[PHRASE_SIZE], const json_t *object, const char *key)
{
    const wording *known = wording_of(object, key);
    const char *estimator = json_string_value(json_object_get(object, "estimator"));
    const int prefix = bound_prefix(estimator);
    json_t *value = json_object_get(object, key);
    const size_t items = json_array_size(value);

    if (json_is_number(value)) {
        text_append(phrase, PHRASE_SIZE, "%s",
                    prefix >= 0 && known->may_be_bound ? "at least " : "");
        append_number(phrase, object, key, known->unit);
    } else if (prefix >= 0 && strcmp(key, "estimator") == 0) {
        text_append(phrase, PHRASE_SIZE, "%.*slower bound", prefix, estimator);
        gbs_blank_controls(phrase);
    } else if (items > 0 && strcmp(key, "history") == 0) {
        text_append(phrase, PHRASE_SIZE, "%zu check%s, which --json lists", items,
                    items == 1 ? "" : "s");
    } else {
        append_value(phrase, value);
    }
}

bool is_error_key(const json_t *object, const char *key)
{
    const char *suffix = strrchr(key, '_');
    char measured[PHRASE_SIZE] = "";

    if (suffix == NULL || strcmp(suffix, error_suffix) != 0)
        return false;
    text_append(measured, sizeof measured, "%.*s", (int)(suffix - key), key);
    return json_object_get(object, measured) != NULL;
}
