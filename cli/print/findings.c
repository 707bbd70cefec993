/* Sorts a diagnosis under its questions. */
#include "print/findings.h"

#include <stdlib.h>

#include "gibbsite.h"
#include "print/histograms.h"
#include "print/listing.h"
#include "print/results.h"
#include "print/values.h"

enum {
    INDENT = 2,
    MAX_SHOWN_COUNTS = 40,
    SHOWN_DIGITS = 4,    /* most of the figures are too noisy for more */
    MAX_SHOWN_STATES = 8 /* whose matrix fits the width of a terminal */
};

static void print_verdict(const char *question, const json_t *results, const char *key)
{
    char verdict[TEXT_SIZE] = "";

    text_append(verdict, sizeof verdict, "%s", json_string_value(json_object_get(results, key)));
    gbs_blank_controls(verdict);
    printf("%s\n%*s", question, INDENT, "");
    text_print_wrapped(stdout, verdict, INDENT);
}

static void print_swap_rates(const json_t *rates)
{
    char line[TEXT_SIZE] = "swap rates, from the model down the ladder:";

    for (size_t i = 0; i < json_array_size(rates); i++)
        text_append(line, sizeof line, " %.2f", json_number_value(json_array_get(rates, i)));
    printf("\n%*s", INDENT, "");
    text_print_wrapped(stdout, line, INDENT);
}

static void print_mixing(json_t *results)
{
    const json_t *rates = json_object_get(results, "swap_rates");

    print_verdict("Has it mixed?", results, "mixing_verdict");
    putchar('\n');
    listing_print(json_object_get(results, "samplers"), INDENT);
    if (json_array_size(rates) > 0)
        print_swap_rates(rates);
}

static void print_moments(const char *key, const json_t *moments)
{
    printf("\n%*s%s: %.0f of %.0f off; the typical gap is %.3f, and noise alone gives %.3f\n",
           INDENT, "", key, json_number_value(json_object_get(moments, "off")),
           json_number_value(json_object_get(moments, "compared")),
           json_number_value(json_object_get(moments, "typical_gap")),
           json_number_value(json_object_get(moments, "typical_noise")));
    listing_print(json_object_get(moments, "worst"), 2 * INDENT);
}

/* What only a table has. It leaves `fit` without those keys. */
static void print_table_checks(json_t *fit)
{
    static const char *const keys[] = {"histograms", "trees", "trees_verdict", "nearness_verdict"};
    const json_t *histograms = json_object_get(fit, "histograms");

    if (json_is_array(histograms)) {
        printf("\n%*shistograms:\n", INDENT, "");
        histograms_print(histograms, 2 * INDENT);
        if (json_is_object(json_object_get(fit, "trees")))
            print_verdict("", fit, "trees_verdict");
        print_verdict("", fit, "nearness_verdict");
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_del(fit, keys[i]);
}

/* It leaves `fit` without the key. A long list is for --json. */
static void print_synchrony(json_t *fit)
{
    json_t *list = json_object_get(fit, "synchrony");

    if (json_array_size(list) > 0 && json_array_size(list) <= MAX_SHOWN_COUNTS) {
        printf("\n%*ssynchrony: the chance that k units are on\n", INDENT, "");
        listing_print(list, 2 * INDENT);
    }
    json_object_del(fit, "synchrony");
}

static void print_fit(json_t *results)
{
    static const char *const moments[] = {"means", "spreads", "correlations", "sums", "clusters"};
    json_t *fit = json_object_get(results, "fit");

    print_verdict("\nDoes it fit?", results, "fit_verdict");
    if (!json_is_object(fit))
        return;

    print_table_checks(fit);
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        const json_t *compared = json_object_get(fit, moments[i]);

        if (json_array_size(json_object_get(compared, "worst")) > 0)
            print_moments(moments[i], compared);
        json_object_del(fit, moments[i]);
    }
    print_synchrony(fit);
    putchar('\n');
    results_print_at(fit, INDENT);
}

static void print_matrix(const json_t *exact)
{
    const json_t *matrix = json_object_get(exact, "transition_matrix");

    printf("\n%*stransition matrix | stationary distribution | state:\n", INDENT, "");
    for (size_t from = 0; from < json_array_size(matrix); from++) {
        char state[PHRASE_SIZE] = "";

        printf("%*s", 2 * INDENT, "");
        for (size_t to = 0; to < json_array_size(matrix); to++)
            printf("%.4f ", json_number_value(json_array_get(json_array_get(matrix, from), to)));
        append_value(state, json_array_get(json_object_get(exact, "states"), from));
        printf("| %.4f | %s\n",
               json_number_value(json_array_get(json_object_get(exact, "stationary"), from)),
               state);
    }
}

static void print_exact(json_t *results)
{
    json_t *exact = json_object_get(results, "exact");

    print_verdict("\nWhat does the exact chain do?", results, "exact_verdict");
    if (!json_is_object(exact))
        return;

    if (json_array_size(json_object_get(exact, "states")) <= MAX_SHOWN_STATES)
        print_matrix(exact);
    else
        printf("%*s--json gives its transition matrix and stationary distribution.\n", INDENT, "");
    json_object_del(exact, "states");
    json_object_del(exact, "stationary");
    json_object_del(exact, "transition_matrix");
    putchar('\n');
    results_print_at(exact, INDENT);
}

static void shorten_numbers(json_t *json)
{
    char digits[PHRASE_SIZE] = "";

    for (size_t i = 0; i < json_array_size(json); i++)
        shorten_numbers(json_array_get(json, i));
    for (const char *key = first_key(json); key != NULL; key = next_key(json, key))
        shorten_numbers(json_object_get(json, key));
    if (json_is_real(json)) {
        text_append(digits, sizeof digits, "%.*g", SHOWN_DIGITS, json_real_value(json));
        json_real_set(json, strtod(digits, NULL));
    }
}

void findings_print(json_t *results)
{
    shorten_numbers(results);
    print_mixing(results);
    print_fit(results);
    if (json_is_string(json_object_get(results, "exact_verdict")))
        print_exact(results);
}
