/* Labels, units and numbers with their errors. A key that is not listed here still reads well. */
#include "values.h"

#include <math.h>
#include <string.h>

enum {
    SHOWN_ITEMS = 6,
    MOST_DECIMALS = 6
};

static const char error_suffix[] = "_error";

typedef struct wording {
    const char *key, *label, *unit;
} wording;

static const wording wordings[] = {
    {"log_likelihood", "log-likelihood", "nats a row"},
    {"independent_log_likelihood", "independent columns", "nats a row"},
    {"reverse_log_likelihood", "by reverse AIS", "nats a row"},
    {"valid_log_likelihood", "held-out log-likelihood", "nats a row"},
    {"train_log_likelihood", "training log-likelihood", "nats a row"},
    {"log_z", "log Z", "nats"},
    {"r_hat", "R-hat"},
    {"cd_start", "CD starts from"},
    {"cd_bias", "bias of CD-k"},
};

static const wording *wording_of(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(wordings); i++)
        if (strcmp(wordings[i].key, key) == 0)
            return &wordings[i];
    return NULL;
}

void append_label(char phrase[PHRASE_SIZE], const char *key)
{
    const wording *known = wording_of(key);
    char *label = phrase + strlen(phrase);

    text_append(phrase, PHRASE_SIZE, "%s", known != NULL ? known->label : key);
    text_replace(label, '_', ' ');
    text_blank_controls(label);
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
        append_label(phrase, key);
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
    text_blank_controls(phrase);
}

/* Both numbers end at the error's second digit. */
static void append_with_error(char phrase[PHRASE_SIZE], double value, double error)
{
    const int decimals = (int)fmin(fmax(1 - floor(log10(error)), 0), MOST_DECIMALS);

    text_append(phrase, PHRASE_SIZE, "%.*f ± %.*f", decimals, value, decimals, error);
}

void append_measure(char phrase[PHRASE_SIZE], const json_t *object, const char *key)
{
    const wording *known = wording_of(key);
    json_t *value = json_object_get(object, key);
    char error_key[PHRASE_SIZE] = "";

    text_append(error_key, sizeof error_key, "%s%s", key, error_suffix);

    const double error = json_number_value(json_object_get(object, error_key));

    if (json_is_number(value) && error > 0)
        append_with_error(phrase, json_number_value(value), error);
    else
        append_value(phrase, value);
    if (json_is_number(value) && known != NULL && known->unit != NULL)
        text_append(phrase, PHRASE_SIZE, " %s", known->unit);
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
