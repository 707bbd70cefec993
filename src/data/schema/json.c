/* A schema as JSON, the form in which a model stores it. docs/model-files.md describes it. */
#include <string.h>

#include "base/report.h"
#include "data/schema/cell.h"
#include "data/schema/context.h"

#define NONSENSE " in its schema makes no sense"

static const char *const binarizations[] = {"sample", "threshold", "none"};

json_t *gbs_column_levels_json(const gbs_column *column)
{
    json_t *levels = json_array();

    for (size_t level = 0; level < column->levels; level++) {
        if (json_array_append_new(levels, column->labels != NULL
                                              ? json_string(column->labels[level])
                                              : json_real(column->codes[level])) != 0) {
            json_decref(levels);
            return NULL;
        }
    }
    return levels;
}

static json_t *style_to_json(const gbs_style *style)
{
    const gbs_amount_style *amount = &style->amount;
    const gbs_date_style *date = &style->date;

    if (style->is_date)
        return json_pack("{s:s, s:s, s:i, s:i, s:i}", "day", date->day, "clock", date->clock,
                         "step", date->step, "zone", date->zone, "first_year", date->first_year);
    return json_pack("{s:s, s:s, s:s#, s:s, s:i}", "positive", amount->positive, "negative",
                     amount->negative, "mark", &amount->mark, 1, "group", amount->group, "places",
                     amount->places);
}

static json_t *reading_to_json(const gbs_conventions *reading)
{
    const gbs_focus *focus = &reading->focus;
    json_t *json = json_object();
    int failed = json == NULL;

    if (reading->decimal_mark != 0)
        failed |= json_object_set_new(json, "decimal", json_stringn(&reading->decimal_mark, 1));
    if (reading->has_index_base)
        failed |=
            json_object_set_new(json, "index_base", json_integer((json_int_t)reading->index_base));
    if (reading->missing.count > 0)
        failed |= json_object_set_new(json, "missing", gbs_text_list_json(&reading->missing));
    failed |= gbs_json_set_text(json, "encoding", reading->encoding);
    if (focus->letters != NULL)
        failed |= json_object_set_new(json, "focus",
                                      json_pack("{s:s?, s:I, s:s, s:s, s:s}", "name", focus->name,
                                                "first", (json_int_t)focus->first, "letters",
                                                focus->letters, "marks", focus->marks, "columns",
                                                focus->columns));
    return gbs_json_unless(failed, json);
}

/* Only what differs from a plain column is written, so that alike columns can share one entry. */
static json_t *column_to_json(const gbs_column *column)
{
    const gbs_kind *kind = column->kind != NULL ? column->kind : column->given_kind;
    json_t *json = json_object();
    int failed = gbs_json_set_text(json, "name", column->name);

    failed |= gbs_json_set_text(json, "kind", gbs_kind_name(column));
    failed |= gbs_json_set_text(json, "note", column->note);
    if (kind != NULL && column->codes != NULL)
        failed |= json_object_set_new(json, "labels", gbs_column_levels_json(column));
    else if (kind != NULL && kind->levels == 0 && column->levels > 0)
        failed |= json_object_set_new(json, "levels", json_integer(column->levels));
    if (column->shift != 0)
        failed |= json_object_set_new(json, "shift", json_real(column->shift));
    if (column->scale != 1)
        failed |= json_object_set_new(json, "scale", json_real(column->scale));
    if (kind != NULL && gbs_is_continuous(kind) && column->decimals <= GBS_MAX_DECIMALS)
        failed |= json_object_set_new(json, "decimals", json_integer(column->decimals));
    if (column->has_floor)
        failed |= json_object_set_new(json, "has_floor", json_true());
    if (column->constant)
        failed |= json_object_set_new(json, "constant", json_real(column->its_value));
    if (column->style != NULL)
        failed |= json_object_set_new(json, column->style->is_date ? "date" : "amount",
                                      style_to_json(column->style));
    if (column->is_ticked)
        failed |= json_object_set_new(json, "is_ticked", json_true());
    if (column->is_label)
        failed |= json_object_set_new(json, "is_label", json_true());
    if (column->is_appended)
        failed |= json_object_set_new(json, "is_appended", json_true());
    return gbs_json_unless(failed, json);
}

static json_t *columns_to_json(const gbs_schema *schema)
{
    json_t *runs = json_array();
    json_t *next = column_to_json(&schema->columns[0]);
    int failed = 0;

    for (size_t i = 0; i < schema->count && !failed;) {
        json_t *run = next;
        const size_t first = i;

        for (next = NULL; ++i < schema->count; next = NULL) {
            next = column_to_json(&schema->columns[i]);
            if (!json_equal(run, next))
                break;
            json_decref(next);
        }
        if (i - first > 1)
            failed |= json_object_set_new(run, "repeat", json_integer((json_int_t)(i - first)));
        failed |= json_array_append_new(runs, run);
    }
    json_decref(next);
    return gbs_json_unless(failed, runs);
}

json_t *gbs_schema_to_json(const gbs_schema *schema)
{
    const gbs_picture *picture = &schema->picture;
    json_t *json = json_pack("{s:o, s:[III]}", "columns", columns_to_json(schema), "picture",
                             (json_int_t)picture->height, (json_int_t)picture->width,
                             (json_int_t)picture->channels);
    int failed = gbs_json_set_text(
        json, "alphabet", schema->alphabet != NULL ? gbs_alphabet_name(schema->alphabet) : NULL);

    failed |= gbs_json_set_text(json, "binarize", binarizations[schema->binarize]);
    failed |= json_object_set_new(json, "scale", json_real(schema->scale));
    if (schema->skips_totals)
        failed |= json_object_set_new(json, "skips_totals", json_true());
    if (schema->context.history > 0)
        failed |=
            json_object_set_new(json, "history", json_integer((json_int_t)schema->context.history));
    if (schema->coding != NULL)
        failed |= json_object_set_new(json, "coding", gbs_json_copy(schema->coding));
    if (!schema->is_of_0_1)
        failed |= json_object_set_new(json, "reading", reading_to_json(&schema->reading));
    return gbs_json_unless(failed, json);
}

static gbs_status nonsense(const char *part)
{
    return GBS_FAIL(GBS_ERROR_DATA, "%s" NONSENSE, part);
}

static gbs_status levels_from_json(gbs_schema *schema, gbs_column *column, const json_t *levels)
{
    const size_t count = json_array_size(levels);
    const bool are_texts = json_is_string(json_array_get(levels, 0));

    if (count == 0 || count > GBS_MAX_LABELS || column->kind->support != GBS_FINITE)
        return nonsense("a list of labels");
    column->levels = (uint32_t)count;
    if (are_texts)
        column->labels = gbs_arena_alloc(&schema->arena, count, sizeof *column->labels);
    else
        column->codes = gbs_arena_alloc(&schema->arena, count, sizeof *column->codes);
    GBS_TRY(gbs_arena_status(&schema->arena));

    for (size_t i = 0; i < count; i++) {
        const json_t *level = json_array_get(levels, i);

        if (are_texts ? !json_is_string(level) : !json_is_number(level))
            return nonsense("a label");
        if (are_texts)
            column->labels[i] = gbs_arena_text(&schema->arena, json_string_value(level));
        else
            column->codes[i] = json_number_value(level);
    }
    GBS_TRY(gbs_arena_status(&schema->arena));
    if (!are_texts)
        return GBS_OK;
    return gbs_column_code_labels(&schema->arena, column,
                                  schema->alphabet != NULL && !column->is_label);
}

/* Fails unless the text is there, and fits. */
static bool copy_member(const json_t *json, const char *key, char *text, size_t size)
{
    const char *value = json_string_value(json_object_get(json, key));

    return value != NULL && strcmp(gbs_format(text, size, "%s", value), value) == 0;
}

static gbs_status style_from_json(gbs_arena *arena, gbs_column *column, const json_t *of_column)
{
    const json_t *amount = json_object_get(of_column, "amount");
    const json_t *date = json_object_get(of_column, "date");
    gbs_style style = {date != NULL};
    char mark[2] = "";

    if (amount == NULL && date == NULL)
        return GBS_OK;
    style.date.step = (int)json_integer_value(json_object_get(date, "step"));
    style.date.zone = (int)json_integer_value(json_object_get(date, "zone"));
    style.date.first_year = (int16_t)json_integer_value(json_object_get(date, "first_year"));
    style.amount.places = (int)json_integer_value(json_object_get(amount, "places"));

    const bool is_sound =
        style.is_date
            ? copy_member(date, "day", style.date.day, GBS_PATTERN_SIZE) &&
                  copy_member(date, "clock", style.date.clock, GBS_PATTERN_SIZE) &&
                  style.date.step > 0 && style.date.first_year > 0
            : copy_member(amount, "positive", style.amount.positive, GBS_PATTERN_SIZE) &&
                  copy_member(amount, "negative", style.amount.negative, GBS_PATTERN_SIZE) &&
                  copy_member(amount, "group", style.amount.group, sizeof style.amount.group) &&
                  copy_member(amount, "mark", mark, sizeof mark) &&
                  (mark[0] == '.' || mark[0] == ',');

    if (!is_sound || column->codes != NULL)
        return nonsense("the spelling of a column");
    style.amount.mark = mark[0];
    column->style = gbs_arena_copy(arena, &style, 1, sizeof style);
    return gbs_arena_status(arena);
}

static gbs_status focus_from_json(gbs_focus *focus, json_t *json)
{
    json_int_t first = 0;

    GBS_TRY(gbs_json_unpack(json, "the focus" NONSENSE, "{s:I, s:s, s:s, s:s}", "first", &first,
                            "letters", &focus->letters, "marks", &focus->marks, "columns",
                            &focus->columns));
    focus->name = json_string_value(json_object_get(json, "name"));
    focus->first = first;
    return strlen(focus->letters) == strlen(focus->marks) && first >= INT32_MIN &&
                   first <= INT32_MAX
               ? GBS_OK
               : nonsense("the focus");
}

static gbs_status reading_from_json(gbs_schema *schema, const json_t *json)
{
    const json_t *marks = json_object_get(json, "missing");
    const json_t *base = json_object_get(json, "index_base");
    const char *decimal = json_string_value(json_object_get(json, "decimal"));
    gbs_conventions reading = {
        0,
        base != NULL,
        json_integer_value(base) != 0,
        json_string_value(json_object_get(json, "encoding")),
        {gbs_arena_alloc(&schema->arena, json_array_size(marks), sizeof(char *))}};

    GBS_TRY(gbs_arena_status(&schema->arena));
    if (decimal != NULL)
        reading.decimal_mark = decimal[0] == ',' ? ',' : '.';
    for (size_t at = 0; at < json_array_size(marks); at++) {
        if (!json_is_string(json_array_get(marks, at)))
            return nonsense("a mark of missing cells");
        reading.missing.items[reading.missing.count++] =
            json_string_value(json_array_get(marks, at));
    }
    if (json_object_get(json, "focus") != NULL)
        GBS_TRY(focus_from_json(&reading.focus, json_object_get(json, "focus")));
    schema->is_of_0_1 = json == NULL;
    return gbs_conventions_copy(&schema->arena, &schema->reading, &reading);
}

static bool levels_suit(const gbs_column *column)
{
    const gbs_kind *kind = column->kind;

    if (kind->levels > 0 || kind->support != GBS_FINITE)
        return column->levels == kind->levels;
    if (gbs_has_trials(kind))
        return column->levels >= 2 && column->levels <= GBS_MAX_COUNT + 1;
    return column->levels >= 1 && column->levels <= GBS_MAX_LABELS;
}

static gbs_status column_from_json(gbs_schema *schema, gbs_column *column, json_t *json)
{
    const char *name = NULL;
    const char *kind = NULL;
    const char *note = GBS_ASKED_NOTE;
    json_t *labels = NULL;
    int levels = 0;

    GBS_TRY(gbs_json_unpack(
        json, "a column" NONSENSE, "{s?s, s:s, s?s, s?o, s?i, s?F, s?F, s?i, s?F}", "name", &name,
        "kind", &kind, "note", &note, "labels", &labels, "levels", &levels, "shift", &column->shift,
        "scale", &column->scale, "decimals", &column->decimals, "constant", &column->its_value));
    if (column->scale <= 0 || column->decimals < 0)
        return nonsense("a column");
    column->name = gbs_arena_text(&schema->arena, name);
    column->has_floor = json_is_true(json_object_get(json, "has_floor"));
    column->constant = json_object_get(json, "constant") != NULL;
    column->is_label = json_is_true(json_object_get(json, "is_label"));
    column->is_appended = column->is_label && json_is_true(json_object_get(json, "is_appended"));

    if (strcmp(kind, "ignore") == 0) {
        column->note = gbs_arena_text(&schema->arena, note);
        return gbs_arena_status(&schema->arena);
    }
    column->is_ordinal = strcmp(kind, GBS_ORDINAL) == 0;
    if (gbs_kind_named(column->is_ordinal ? gbs_gaussian.name : kind, "", &column->kind) != GBS_OK)
        return nonsense("a kind of unit");
    column->levels = levels != 0 ? (uint32_t)levels : column->kind->levels;
    if (labels != NULL)
        GBS_TRY(levels_from_json(schema, column, labels));
    GBS_TRY(style_from_json(&schema->arena, column, json));
    column->is_ticked = column->labels != NULL && column->levels == 2 &&
                        json_is_true(json_object_get(json, "is_ticked"));
    if (!levels_suit(column))
        return nonsense("a number of levels");
    if (strcmp(note, GBS_GIVEN_NOTE) == 0)
        gbs_make_given(column);
    return gbs_arena_status(&schema->arena);
}

static size_t repeat_of(const json_t *run)
{
    const json_t *repeat = json_object_get(run, "repeat");

    return repeat != NULL ? gbs_min((size_t)json_integer_value(repeat), INT32_MAX) : 1;
}

static gbs_status columns_from_json(gbs_schema *schema, const json_t *runs)
{
    for (size_t run = 0, at = 0; run < json_array_size(runs); run++) {
        json_t *json = json_array_get(runs, run);
        const size_t first = at;

        if (repeat_of(json) == 0)
            return nonsense("a repeat");
        GBS_TRY(column_from_json(schema, &schema->columns[first], json));
        if ((schema->columns[first].name == NULL) != (schema->columns[0].name == NULL))
            return nonsense("a column's name");
        for (; at < first + repeat_of(json); at++)
            schema->columns[at] = schema->columns[first];
    }
    return GBS_OK;
}

/* There is at most one label. It has two or more named classes, and is not the only unit. */
static bool label_suits(const gbs_schema *schema)
{
    size_t labels = 0;
    size_t inputs = 0;

    for (size_t i = 0; i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];

        if (column->is_label &&
            (column->kind != &gbs_categorical || column->codes == NULL || column->levels < 2))
            return false;
        labels += column->is_label;
        inputs += !column->is_label && column->kind != NULL;
    }
    return labels == 0 || (labels == 1 && inputs > 0);
}

static int place_of(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; word != NULL && i < count; i++)
        if (words[i] != NULL && strcmp(words[i], word) == 0)
            return (int)i;
    return 0;
}

gbs_status gbs_schema_from_json(gbs_schema *schema, json_t *json)
{
    json_t *runs = NULL;
    json_int_t shape[3] = {0};
    const char *alphabet = NULL;
    const char *binarize = NULL;
    double scale = 0;
    size_t count = 0;

    GBS_TRY(gbs_json_unpack(json, "a field" NONSENSE, "{s:o, s:[III], s?s, s:s, s:F}", "columns",
                            &runs, "picture", &shape[0], &shape[1], &shape[2], "alphabet",
                            &alphabet, "binarize", &binarize, "scale", &scale));
    for (size_t run = 0; run < json_array_size(runs); run++)
        count += repeat_of(json_array_get(runs, run));

    if (count == 0)
        return nonsense("a size");
    if (count > GBS_MAX_COLUMNS + 1)
        return GBS_FAIL(GBS_ERROR_DATA, "its schema has over %d columns", GBS_MAX_COLUMNS);

    GBS_TRY(gbs_schema_begin(schema, count));
    schema->picture = (gbs_picture){shape[0], shape[1], shape[2]};
    if (alphabet != NULL &&
        gbs_make_alphabet(&schema->arena, alphabet, "", &schema->alphabet) != GBS_OK)
        return schema->arena.failed ? GBS_ERROR_MEMORY : nonsense("the alphabet");
    schema->binarize = place_of(binarize, binarizations, GBS_COUNT_OF(binarizations));
    schema->scale = scale;
    schema->skips_totals = json_is_true(json_object_get(json, "skips_totals"));
    schema->coding = json_incref(json_object_get(json, "coding"));
    schema->context.history = (size_t)json_integer_value(json_object_get(json, "history"));
    if (schema->context.history > GBS_MAX_HISTORY)
        return nonsense("the history");
    GBS_TRY(reading_from_json(schema, json_object_get(json, "reading")));
    GBS_TRY(columns_from_json(schema, runs));
    if (!label_suits(schema))
        return nonsense("the label");
    if (schema->reading.focus.letters != NULL &&
        (alphabet == NULL ||
         schema->reading.focus.count != count - schema->columns[count - 1].is_appended))
        return nonsense("the focus");
    if (shape[0] != 0 && !gbs_picture_fits(schema))
        return nonsense("a size");
    GBS_TRY(gbs_schema_finish(schema));
    return schema->unit_count > 0 ? GBS_OK : nonsense("a size");
}

gbs_status gbs_schema_copy(gbs_schema *to, const gbs_schema *from)
{
    json_t *json = gbs_schema_to_json(from);
    const gbs_status status = json != NULL ? gbs_schema_from_json(to, json) : gbs_json_failure();

    json_decref(json);
    return status;
}
