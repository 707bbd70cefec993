/* Makes a schema for a table: the user's flags first, and then each column's cells. */
#include <math.h>
#include <string.h>

#include "data/schema/context.h"
#include "data/source/column_type.h"
#include "data/source/label.h"
#include "data/source/weights.h"
#include "formats/table/formats.h"

/* Reads "KIND", "KIND:TRIALS" or "ignore". */
static gbs_status set_kind(gbs_column *column, const char *text, const char *flag)
{
    const char *colon = strchr(text, ':');
    char name[GBS_NUMBER_SIZE];
    double trials = 0;

    *column = (gbs_column){column->name, .scale = 1};
    if (strcmp(text, "ignore") == 0) {
        column->note = GBS_ASKED_NOTE;
        return GBS_OK;
    }
    if (strcmp(text, GBS_ORDINAL) == 0) {
        column->kind = &gbs_gaussian;
        column->is_ordinal = true;
        return GBS_OK;
    }

    gbs_format(name, sizeof name, "%.*s", (int)strcspn(text, ":"), text);
    GBS_TRY(gbs_kind_named(name, flag, &column->kind));
    if (colon == NULL)
        return GBS_OK;

    if (!gbs_has_trials(column->kind) || !gbs_parse_number(colon + 1, &trials) ||
        !(trials >= 1 && trials <= GBS_MAX_COUNT) || trials != floor(trials))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: \"%s\" is not allowed; only trials follow a colon, as in binomial:10",
                        flag, text);
    column->levels = (uint32_t)trials + 1;
    return GBS_OK;
}

static gbs_status obey_options(const gbs_typing *at, const gbs_data_config *config)
{
    gbs_schema *schema = at->schema;
    const char *kind = NULL;
    size_t index = 0;

    if (config->visible != NULL && strcmp(config->visible, "auto") != 0)
        for (size_t i = 0; i < schema->count; i++)
            GBS_TRY(set_kind(&schema->columns[i], config->visible, "--visible"));

    index = gbs_weights_column(at->table, config);
    if (index != GBS_NOWHERE)
        schema->columns[index] =
            (gbs_column){schema->columns[index].name, .note = GBS_WEIGHTS_NOTE, .scale = 1};

    for (size_t i = 0; i < config->column.count; i++) {
        GBS_TRY(
            gbs_schema_find_setting(schema, config->column.items[i], "--column", &index, &kind));
        GBS_TRY(set_kind(&schema->columns[index], kind, "--column"));

        /* Named on its own, a column of two other numbers is meant as two labels. */
        const gbs_summary *summary = &at->summaries[index];
        const gbs_kind *chosen = schema->columns[index].kind;
        if (chosen != NULL && chosen->levels == 2 && !summary->between &&
            summary->low != summary->high && !gbs_holds_only(at, index, chosen->lowest, 1))
            GBS_TRY(gbs_schema_code_column(schema, index, at->table, summary));
    }
    return GBS_OK;
}

/* The other columns are judged without the label's, and the option "shape" is theirs alone. */
static gbs_status set_label_aside(gbs_schema *schema, const gbs_data_config *config, size_t *index)
{
    gbs_picture *picture = &schema->picture;

    GBS_TRY(gbs_schema_find(schema, config->label, "--label", index));
    schema->columns[*index] =
        (gbs_column){schema->columns[*index].name, .note = GBS_LABEL_NOTE, .scale = 1};

    if (config->read.shape != NULL && picture->height == 0) {
        GBS_TRY(gbs_parse_shape(config->read.shape, picture));
        picture->channels = (schema->count - 1) / picture->height / picture->width;
    }
    return GBS_OK;
}

static gbs_status set_by_aside(gbs_schema *schema, const gbs_data_config *config)
{
    size_t index = 0;

    schema->context.history = (size_t)config->history;
    if (config->by == NULL)
        return GBS_OK;
    if (config->history == 0)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--by names the sequences within which rows look back; add --history N");
    GBS_TRY(gbs_schema_find(schema, config->by, "--by", &index));
    schema->columns[index] =
        (gbs_column){schema->columns[index].name, .note = GBS_BY_NOTE, .scale = 1};
    return GBS_OK;
}

static gbs_status give_column(gbs_schema *schema, const char *name)
{
    size_t index = 0;

    GBS_TRY(gbs_schema_find(schema, name, "--given", &index));

    gbs_column *column = &schema->columns[index];

    if (column->kind != NULL)
        gbs_make_given(column);
    if (column->given_kind != NULL)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "--given: column %s is set aside (%s); leave it out, or give it a kind with "
                    "--column NAME=KIND",
                    name, column->note);
}

/* An item is one column's name, or else several between commas. */
static gbs_status give_columns(gbs_schema *schema, const char *names)
{
    char name[GBS_MESSAGE_SIZE];

    if (gbs_schema_find(schema, names, "", &(size_t){0}) == GBS_OK)
        return give_column(schema, names);
    if (*names == '\0')
        return give_column(schema, names);
    while (*names != '\0') {
        names += strspn(names, " ");

        const size_t length = strcspn(names, ",");

        GBS_TRY(give_column(schema, gbs_format(name, sizeof name, "%.*s", (int)length, names)));
        names += length + (names[length] == ',');
    }
    return GBS_OK;
}

gbs_status gbs_schema_infer(gbs_schema *schema, const gbs_table *table,
                            const gbs_summary *summaries, const gbs_context *ctx,
                            const gbs_data_config *config, bool lenient)
{
    const gbs_typing at = {schema, table, summaries, ctx, config, table->divisor * config->scale,
                           lenient};
    size_t label = GBS_NOWHERE;

    GBS_TRY(gbs_check_label_options(config));
    if (config->read.focus != NULL && table->reading.focus.letters == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--focus names a sequence in an alignment's file, and %s was not read from "
                        "one with it; give such a file, or drop the flag",
                        table->origin);
    GBS_TRY(gbs_schema_begin(schema, table->columns));
    schema->picture = table->picture;
    schema->alphabet = gbs_arena_text(&schema->arena, table->alphabet);
    gbs_focus_copy(&schema->arena, &schema->reading.focus, table->reading.focus);
    schema->binarize = config->binarize;
    schema->scale = config->scale;
    for (size_t i = 0; i < schema->count; i++)
        schema->columns[i].name = gbs_arena_text(&schema->arena, gbs_table_column_name(table, i));
    GBS_TRY(gbs_arena_status(&schema->arena));

    GBS_TRY(obey_options(&at, config));
    if (config->label != NULL)
        GBS_TRY(set_label_aside(schema, config, &label));
    GBS_TRY(set_by_aside(schema, config));
    GBS_TRY(gbs_choose_types(&at));
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].kind != NULL)
            GBS_TRY(gbs_schema_fit_column(schema, i, table, &summaries[i]));
    for (size_t i = 0; (config->given.count > 0 || config->history > 0) && i < schema->count; i++)
        schema->columns[i].has_floor = schema->columns[i].kind == &gbs_gaussian &&
                                       !gbs_table_holds_text(table, i) && summaries[i].low >= 0;
    for (size_t i = 0; i < config->given.count; i++)
        GBS_TRY(give_columns(schema, config->given.items[i]));
    if (gbs_names_label(config) && !config->label_aside)
        GBS_TRY(gbs_schema_set_label(schema, label, table, ctx, config));
    return gbs_schema_finish(schema);
}
