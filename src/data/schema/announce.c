/* Tells the user what was decided about the columns, and what looks like a slip. */
#include <stdlib.h>
#include <string.h>

#include "data/schema/schema.h"
#include "formats/stream/encoding.h"

enum {
    NAMES_SHOWN = 8
};

/* Adds "3 gaussian (a, b, c)", with the names only where they are few and there are other kinds. */
static void append_kind(char text[GBS_MESSAGE_SIZE], const gbs_schema *schema, size_t group,
                        bool ordinal)
{
    const size_t *members = schema->columns_of[group];
    const char *kind = NULL;
    char names[GBS_MESSAGE_SIZE] = "";
    char title[GBS_NUMBER_SIZE];
    size_t count = 0;

    for (size_t unit = 0; unit < schema->groups[group].count; unit++) {
        if (schema->columns[members[unit]].is_ordinal != ordinal)
            continue;
        kind = gbs_kind_name(&schema->columns[members[unit]]);
        if (count++ < NAMES_SHOWN)
            gbs_append(names, sizeof names, "%s%s", count > 1 ? ", " : "",
                       gbs_schema_title(schema, members[unit], title));
    }
    if (count > 0)
        gbs_append(text, GBS_MESSAGE_SIZE, "%s%zu %s", text[0] != '\0' ? ", " : "", count, kind);
    if (count > 0 && count <= NAMES_SHOWN &&
        count + (gbs_schema_label(schema) != NULL) < schema->unit_count)
        gbs_append(text, GBS_MESSAGE_SIZE, " (%s)", names);
}

/* Labels that differ only in case or encoding come together, and by their bytes among themselves.
 */
static int by_letters(const void *left_item, const void *right_item)
{
    const char *left = *(const char *const *)left_item;
    const char *right = *(const char *const *)right_item;
    const int difference = gbs_compare_folded(left, right);

    return difference != 0 ? difference : strcmp(left, right);
}

void gbs_warn_of_alike_labels(const gbs_schema *schema, const gbs_context *ctx)
{
    const char *sorted[GBS_MAX_CATEGORIES];
    char title[GBS_NUMBER_SIZE];

    for (size_t i = 0; i < schema->count && schema->alphabet == NULL; i++) {
        const gbs_column *column = &schema->columns[i];

        if (column->labels == NULL || column->levels > GBS_MAX_CATEGORIES)
            continue;
        memcpy((void *)sorted, (const void *)column->labels, column->levels * sizeof *sorted);
        qsort((void *)sorted, column->levels, sizeof *sorted, by_letters);
        for (size_t level = 1; level < column->levels; level++) {
            if (gbs_compare_folded(sorted[level - 1], sorted[level]) != 0)
                continue;
            gbs_warn(ctx,
                     "column %s: \"%s\" and \"%s\" count as two labels; spell them alike if they "
                     "are one",
                     gbs_schema_title(schema, i, title), sorted[level - 1], sorted[level]);
            return;
        }
    }
}

static bool is_asked(const gbs_column *column)
{
    return gbs_holds_classes(column) || gbs_has_note(column, GBS_ASKED_NOTE) ||
           gbs_has_note(column, GBS_WEIGHTS_NOTE) || gbs_has_note(column, GBS_BY_NOTE);
}

/* The columns that the user has set aside, or else those that we have. False if there are none. */
static bool list_aside(const gbs_schema *schema, bool asked, char text[GBS_MESSAGE_SIZE])
{
    char title[GBS_NUMBER_SIZE];
    size_t count = 0;

    text[0] = '\0';
    for (size_t i = 0; i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];

        if (column->kind == NULL && column->given_kind == NULL && is_asked(column) == asked &&
            count++ < NAMES_SHOWN)
            gbs_append(text, GBS_MESSAGE_SIZE, "%s%s%s (%s)", count > 1 ? ", " : "",
                       column->name != NULL ? "" : "column ", gbs_schema_title(schema, i, title),
                       column->note);
    }
    if (count > NAMES_SHOWN)
        gbs_append(text, GBS_MESSAGE_SIZE, " and %zu more", count - NAMES_SHOWN);
    return count > 0;
}

void gbs_schema_announce(const gbs_schema *schema, const gbs_context *ctx)
{
    char text[GBS_MESSAGE_SIZE] = "";
    const gbs_column *label = gbs_schema_label(schema);

    for (size_t group = 0; group < gbs_input_groups(schema); group++) {
        append_kind(text, schema, group, true);
        append_kind(text, schema, group, false);
    }
    if (label != NULL)
        gbs_append(text, sizeof text, ", and a label of %u classes", label->levels);
    gbs_notice(ctx, "columns: %s", text);

    text[0] = '\0';
    for (size_t group = 0;
         schema->context.given != NULL && group < schema->context.given->group_count; group++)
        append_kind(text, schema->context.given, group, false);
    if (text[0] != '\0')
        gbs_notice(ctx, "given: %s", text);

    if (list_aside(schema, true, text))
        gbs_notice(ctx, "set aside: %s", text);
    if (list_aside(schema, false, text))
        gbs_warn(ctx, "set aside: %s; --column NAME=KIND brings one back, and NAME=ignore agrees",
                 text);
    gbs_warn_of_alike_labels(schema, ctx);
}
