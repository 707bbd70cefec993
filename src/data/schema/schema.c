/* A schema's columns: sorting them into groups, and finding one by name. */
#include "data/schema/schema.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/schema/context.h"
#include "formats/table_files.h"
#include "formats/values/missing.h"

gbs_status gbs_schema_begin(gbs_schema *schema, size_t count)
{
    if (count > GBS_MAX_COLUMNS + 1) /* one more is a label */
        return gbs_check_columns("the model", count);
    schema->columns = gbs_arena_alloc(&schema->arena, count, sizeof *schema->columns);
    GBS_TRY(gbs_arena_status(&schema->arena));

    schema->count = count;
    schema->scale = 1;
    for (size_t i = 0; i < count; i++)
        schema->columns[i] = (gbs_column){.scale = 1, .decimals = GBS_MAX_DECIMALS + 1};
    return GBS_OK;
}

static gbs_status add_group(gbs_schema *schema, const gbs_kind *kind, bool of_label)
{
    size_t count = 0;

    for (size_t i = 0; i < schema->count; i++)
        count += schema->columns[i].kind == kind && schema->columns[i].is_label == of_label;
    if (count == 0)
        return GBS_OK;

    size_t *members = gbs_arena_alloc(&schema->arena, count, sizeof *members);
    uint32_t *levels = gbs_arena_alloc(&schema->arena, count, sizeof *levels);
    GBS_TRY(gbs_arena_status(&schema->arena));

    for (size_t i = 0, unit = 0; i < schema->count; i++) {
        gbs_column *column = &schema->columns[i];

        if (column->kind == kind && column->is_label == of_label) {
            column->group = schema->group_count;
            column->unit = unit;
            members[unit] = i;
            levels[unit++] = column->levels;
        }
    }
    schema->columns_of[schema->group_count] = members;
    schema->groups[schema->group_count++] = gbs_units_alloc(&schema->arena, kind, count, levels);
    schema->unit_count += count;
    return gbs_arena_status(&schema->arena);
}

gbs_status gbs_schema_finish(gbs_schema *schema)
{
    schema->group_count = 0;
    schema->unit_count = 0;
    if (!gbs_picture_fits(schema) ||
        (schema->picture.channels != 1 && schema->picture.channels != 3))
        schema->picture = (gbs_picture){0};

    for (size_t i = 0; gbs_kind_at(i) != NULL; i++)
        GBS_TRY(add_group(schema, gbs_kind_at(i), false));
    GBS_TRY(add_group(schema, &gbs_categorical, true));
    return gbs_lay_out_context(schema);
}

const gbs_column *gbs_find_untabular(const gbs_schema *schema)
{
    for (const gbs_column *its = schema->columns; its < schema->columns + schema->count; its++)
        if (its->kind != NULL && !gbs_holds_labels(its) && its->kind != &gbs_gaussian)
            return its;
    return NULL;
}

bool gbs_holds_classes(const gbs_column *column)
{
    return column->is_label || gbs_has_note(column, GBS_LABEL_NOTE);
}

bool gbs_picture_fits(const gbs_schema *schema)
{
    size_t cells = 0;

    for (size_t i = 0; i < schema->count; i++)
        cells += !gbs_holds_classes(&schema->columns[i]);
    return cells == gbs_picture_cells(schema->picture);
}

bool gbs_inputs_are_picture(const gbs_schema *schema)
{
    return schema->picture.height > 0 && schema->unit_count - (gbs_schema_label(schema) != NULL) ==
                                             gbs_picture_cells(schema->picture);
}

size_t gbs_schema_slots(const gbs_schema *schema)
{
    size_t slots = 0;

    for (size_t group = 0; group < schema->group_count; group++)
        slots += schema->groups[group].width;
    return slots;
}

int64_t gbs_column_number(const gbs_schema *schema, size_t index)
{
    const gbs_focus *focus = &schema->reading.focus;

    return index < focus->count ? focus->numbers[index] : (int64_t)index + 1;
}

size_t gbs_column_numbered(const gbs_schema *schema, int64_t number)
{
    const gbs_focus *focus = &schema->reading.focus;

    for (size_t index = 0; index < focus->count; index++)
        if (focus->numbers[index] == number)
            return index;
    return focus->count == 0 && number >= 1 && (size_t)number <= schema->count ? (size_t)number - 1
                                                                               : GBS_NOWHERE;
}

/* An exact name comes first, then one in another letter case, then a number. */
static size_t lookup(const gbs_schema *schema, const char *name)
{
    const bool named = schema->columns[0].name != NULL;
    double number = 0;

    for (size_t i = 0; named && i < schema->count; i++)
        if (strcmp(schema->columns[i].name, name) == 0)
            return i;
    for (size_t i = 0; named && i < schema->count; i++)
        if (gbs_same_letters(schema->columns[i].name, name))
            return i;
    if (gbs_parse_number(name, &number) && fabs(number) <= INT32_MAX && number == floor(number))
        return gbs_column_numbered(schema, (int64_t)number);
    return GBS_NOWHERE;
}

gbs_status gbs_schema_find(const gbs_schema *schema, const char *name, const char *flag,
                           size_t *index)
{
    const gbs_focus *focus = &schema->reading.focus;

    *index = lookup(schema, name);
    if (*index != GBS_NOWHERE)
        return GBS_OK;
    if (focus->count > 0)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: no column is residue \"%s\" of the focus; give the number of an "
                        "aligned one, from %lld to %lld",
                        flag, name, (long long)focus->numbers[0],
                        (long long)focus->numbers[focus->count - 1]);

    for (size_t i = 0; i < schema->count; i++)
        if (gbs_nearest_spelling(name, &schema->columns[i].name, 1) != NULL)
            return GBS_FAIL(GBS_ERROR_USAGE, "%s: there is no column \"%s\"; did you mean \"%s\"?",
                            flag, name, schema->columns[i].name);
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "%s: there is no column \"%s\"; give a name that gibbsite info lists, or a "
                    "number from 1 to %zu",
                    flag, name, schema->count);
}

gbs_status gbs_schema_find_setting(const gbs_schema *schema, const char *setting, const char *flag,
                                   size_t *index, const char **value)
{
    char name[GBS_MESSAGE_SIZE];

    if (strchr(setting, '=') == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "%s: \"%s\" has no =; write the column, =, and its value",
                        flag, setting);

    /* A name and a value may both hold "=", as in income=<=50K. */
    for (const char *sign = strchr(setting, '='); sign != NULL; sign = strchr(sign + 1, '=')) {
        *index =
            lookup(schema, gbs_format(name, sizeof name, "%.*s", (int)(sign - setting), setting));
        *value = sign + 1;
        if (*index != GBS_NOWHERE)
            return GBS_OK;
    }
    gbs_format(name, sizeof name, "%.*s", (int)strcspn(setting, "="), setting);
    return gbs_schema_find(schema, name, flag, index);
}

const char *gbs_schema_title(const gbs_schema *schema, size_t index, char text[GBS_NUMBER_SIZE])
{
    const char *name = schema->columns[index].name;

    return name != NULL && name[0] != '\0'
               ? name
               : gbs_format(text, GBS_NUMBER_SIZE, "%lld",
                            (long long)gbs_column_number(schema, index));
}

void gbs_schema_release(gbs_schema *schema)
{
    if (schema->context.given != NULL)
        gbs_schema_release(schema->context.given);
    json_decref(schema->coding);
    gbs_arena_release(&schema->arena);
    *schema = (gbs_schema){0};
}

gbs_status gbs_schema_check_noise(const gbs_schema *schema, size_t index, double noise)
{
    const gbs_column *column = &schema->columns[index];
    char title[GBS_NUMBER_SIZE];

    if (column->kind == NULL || !gbs_holds_labels(column) || column->levels == 1 ||
        noise < 1 - 1.0 / column->levels)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "--noise: column %s cannot be changed with chance %g and still tell anything; "
                    "give less than %.3g",
                    gbs_schema_title(schema, index, title), noise, 1 - 1.0 / column->levels);
}

/* ---- Columns by name ------------------------------------------------------------------------- */

gbs_status gbs_names_add(gbs_names *names, const char *name, size_t column)
{
    const size_t count = names->distinct.count;
    size_t number = 0;

    GBS_TRY(gbs_reserve(&names->columns, &names->capacity, count + 1, sizeof *names->columns));
    names->columns[count] = column;
    return gbs_labels_add(&names->distinct, name, &number);
}

size_t gbs_names_find(const gbs_names *names, const char *name)
{
    const size_t number = gbs_labels_find(&names->distinct, name);

    return number != GBS_NOWHERE ? names->columns[number] : GBS_NOWHERE;
}

void gbs_names_release(gbs_names *names)
{
    gbs_labels_release(&names->distinct);
    free(names->columns);
}

/* ---- Later data ------------------------------------------------------------------------------ */

/* Reads later data for a model, by what was decided for its training data. */

static gbs_status list_columns(gbs_arena *arena, const gbs_schema *schema, gbs_precedent *precedent)
{
    precedent->columns = gbs_arena_alloc(arena, schema->count, sizeof *precedent->columns);
    GBS_TRY(gbs_arena_status(arena));

    for (; precedent->column_count < schema->count; precedent->column_count++) {
        const gbs_column *column = &schema->columns[precedent->column_count];

        precedent->columns[precedent->column_count] = (gbs_trained_column){
            column->name,
            (column->kind != NULL || column->given_kind != NULL) && column->labels == NULL,
            {column->labels, column->labels != NULL ? column->levels : 0}};
    }
    return GBS_OK;
}

/* A model's own focus holds for later files, which need not have that sequence. */
static gbs_status settle_focus(const gbs_focus *own, const char **asked)
{
    if (*asked == NULL || (own->letters != NULL && own->name == NULL))
        return GBS_OK;
    if (own->name == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--focus: the model numbers the columns from 1, since it was trained "
                        "without one; train it with the flag, or drop that");
    if (strncmp(own->name, *asked, strlen(*asked)) != 0)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--focus: the model has the focus \"%.60s\"; drop the flag", own->name);
    *asked = NULL;
    return GBS_OK;
}

gbs_status gbs_schema_read_table(const gbs_schema *schema, const char *path, const gbs_context *ctx,
                                 const gbs_read_config *config, gbs_table **table)
{
    gbs_precedent precedent = {schema->reading, schema->is_of_0_1, .picture = schema->picture};
    gbs_read_config reading = *config;
    gbs_arena arena = {0};

    *table = NULL;
    GBS_TRY(settle_focus(&schema->reading.focus, &reading.focus));
    reading.precedent = &precedent;
    reading.has_ids |= gbs_has_context(schema);
    reading.fallback_encoding = schema->reading.encoding;
    if (reading.alphabet == NULL || *gbs_alphabet_named(reading.alphabet) == '\0')
        reading.alphabet = schema->alphabet;

    gbs_status status = list_columns(&arena, schema, &precedent);
    if (status == GBS_OK)
        status = gbs_add_marks(&arena, &reading.missing, &schema->reading.missing);
    if (status == GBS_OK)
        status = gbs_read_table(path, ctx, &reading, table);
    gbs_arena_release(&arena);
    return status;
}
