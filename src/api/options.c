/* Sets options from text, and reads them back for a saved model. */
#include "api/option_table.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "api/model_types.h"
#include "base/report.h"
#include "base/text.h"
#include "data/source/label.h"
#include "data/tabular.h"

enum {
    WORD_SIZE = 64, /* holds any option's name, and any one choice */
    MAX_OPTIONS = 256
};

/* Copies choice number `index` out of "a|b|c". Returns false past the last. */
static bool nth_choice(const gbs_option *option, int index, char choice[WORD_SIZE])
{
    const char *start = option->values;

    for (; index > 0; index--) {
        start = strchr(start, '|');
        if (start == NULL)
            return false;
        start++;
    }
    gbs_format(choice, WORD_SIZE, "%.*s", (int)strcspn(start, "|"), start);
    return true;
}

static gbs_status refuse_value(const gbs_option *option, const char *value, const char *wanted)
{
    char flag[WORD_SIZE];

    return GBS_FAIL(GBS_ERROR_USAGE, "%s: \"%s\" is not allowed; give %s",
                    gbs_option_flag(option->name, flag, sizeof flag), value, wanted);
}

static gbs_status refuse_number(const gbs_option *option, const char *value, const char *noun)
{
    char wanted[2 * WORD_SIZE];

    gbs_format(wanted, sizeof wanted, "%s from %.10g to %.10g", noun, option->least, option->most);
    return refuse_value(option, value, wanted);
}

static bool asks_for_auto(const gbs_option *option, const char *value)
{
    return strcmp(value, "auto") == 0 && strcmp(option->initial, "auto") == 0;
}

static gbs_status set_flag(const gbs_option *option, const char *value, bool *field)
{
    const bool on = strcmp(value, "on") == 0;

    if (!on && strcmp(value, "off") != 0)
        return refuse_value(option, value, "on or off");
    *field = on;
    return GBS_OK;
}

static gbs_status set_integer(const gbs_option *option, const char *value, int64_t *field)
{
    if (asks_for_auto(option, value)) {
        *field = GBS_AUTO;
        return GBS_OK;
    }

    char *end = NULL;
    errno = 0;
    const long long number = strtoll(value, &end, 10);

    if (end == value || *end != '\0' || errno != 0 || (double)number < option->least ||
        (double)number > option->most)
        return refuse_number(option, value, "a whole number");
    *field = number;
    return GBS_OK;
}

static gbs_status set_sizes(const gbs_option *option, const char *value, gbs_sizes *field)
{
    gbs_sizes sizes = {0};
    char wanted[2 * WORD_SIZE];

    for (const char *item = value; item != NULL && !asks_for_auto(option, value);) {
        char *end = NULL;
        const long long size = strtoll(item, &end, 10);

        if (end == item || (*end != ',' && *end != '\0') || (double)size < option->least ||
            (double)size > option->most || sizes.count == GBS_MAX_LAYERS)
            return refuse_value(option, value,
                                gbs_format(wanted, sizeof wanted,
                                           "a whole number from %.10g to %.10g, or up to %d of "
                                           "them, as in 500,200",
                                           option->least, option->most, GBS_MAX_LAYERS));
        sizes.of[sizes.count++] = (size_t)size;
        item = *end == ',' ? end + 1 : NULL;
    }
    *field = sizes;
    return GBS_OK;
}

static gbs_status set_real(const gbs_option *option, const char *value, double *field)
{
    double number = GBS_AUTO;

    if (!asks_for_auto(option, value) &&
        !(gbs_parse_number(value, &number) && number >= option->least && number <= option->most))
        return refuse_number(option, value, "a number");
    *field = number;
    return GBS_OK;
}

static gbs_status set_choice(const gbs_option *option, const char *value, int *field)
{
    char choice[WORD_SIZE];
    char wanted[GBS_MESSAGE_SIZE] = "one of: ";

    for (int index = 0; nth_choice(option, index, choice); index++) {
        if (strcmp(choice, value) == 0) {
            *field = index;
            return GBS_OK;
        }
        gbs_append(wanted, sizeof wanted, "%s%s", index > 0 ? ", " : "", choice);
    }
    return refuse_value(option, value, wanted);
}

static gbs_status set_text(gbs_arena *arena, const char *value, const char **field)
{
    const char *copy = value[0] != '\0' ? gbs_arena_text(arena, value) : NULL;

    GBS_TRY(gbs_arena_status(arena));
    *field = copy;
    return GBS_OK;
}

static gbs_status add_item(gbs_arena *arena, const char *value, gbs_text_list *list)
{
    const char **items = gbs_arena_alloc(arena, list->count + 1, sizeof *items);
    const char *copy = gbs_arena_text(arena, value);

    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < list->count; i++)
        items[i] = list->items[i];
    items[list->count++] = copy;
    list->items = items;
    return GBS_OK;
}

static gbs_status set_field(gbs_options *options, const gbs_option *option, const char *value,
                            void *field)
{
    switch (option->type) {
    case GBS_TYPE_FLAG:
        return set_flag(option, value, field);
    case GBS_TYPE_INTEGER:
        return set_integer(option, value, field);
    case GBS_TYPE_REAL:
        return set_real(option, value, field);
    case GBS_TYPE_CHOICE:
        return set_choice(option, value, field);
    case GBS_TYPE_TEXT:
        return set_text(&options->arena, value, field);
    case GBS_TYPE_SIZES:
        return set_sizes(option, value, field);
    case GBS_TYPE_LIST:
        return add_item(&options->arena, value, field);
    default:
        ((gbs_table_option *)field)->table = NULL;
        return set_text(&options->arena, value, &((gbs_table_option *)field)->name);
    }
}

static gbs_status set_value(gbs_options *options, const gbs_option *option, const char *value)
{
    for (size_t i = 0; i == 0 || (i == 1 && option->offsets[1] > 0); i++)
        GBS_TRY(set_field(options, option, value, (char *)options + option->offsets[i]));
    return GBS_OK;
}

static gbs_status find_option(const char *name, const gbs_option **option)
{
    const char *names[MAX_OPTIONS];

    for (size_t i = 0; i < gbs_option_count; i++) {
        *option = &gbs_option_table[i];
        names[i] = gbs_option_table[i].name;
        if (strcmp(names[i], name) == 0)
            return GBS_OK;
    }

    const char *near = gbs_nearest_spelling(name, names, gbs_option_count);
    if (near != NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "there is no option \"%s\"; did you mean \"%s\"?", name,
                        near);
    return GBS_FAIL(GBS_ERROR_USAGE, "there is no option \"%s\"; the manual lists them", name);
}

static gbs_options defaults;

/* Default texts are the table's own, so that nothing is allocated and nothing can fail. */
static void fill_defaults(void)
{
    for (size_t i = 0; i < gbs_option_count; i++) {
        const gbs_option *option = &gbs_option_table[i];

        if (option->initial[0] == '\0')
            continue;
        if (option->type == GBS_TYPE_TEXT)
            memcpy((char *)&defaults + option->offsets[0], &option->initial,
                   sizeof option->initial);
        else
            set_value(&defaults, option, option->initial);
    }
}

const gbs_options *gbs_options_or_defaults(const gbs_options *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_defaults);
    return options != NULL ? options : &defaults;
}

gbs_status gbs_options_create(gbs_options **options)
{
    *options = gbs_allocate(1, sizeof **options);
    if (*options == NULL)
        return GBS_ERROR_MEMORY;
    **options = *gbs_options_or_defaults(NULL);
    return GBS_OK;
}

void gbs_options_destroy(gbs_options *options)
{
    if (options != NULL)
        gbs_arena_release(&options->arena);
    free(options);
}

gbs_status gbs_options_set(gbs_options *options, const char *name, const char *value)
{
    const gbs_option *option = NULL;

    GBS_TRY(find_option(name, &option));
    return set_value(options, option, value);
}

void gbs_options_set_progress(gbs_options *options, gbs_progress_fn progress, void *user)
{
    options->ctx.progress = progress;
    options->ctx.progress_user = user;
}

void gbs_options_set_notice(gbs_options *options, gbs_notice_fn notice, void *user)
{
    options->ctx.notice = notice;
    options->ctx.notice_user = user;
}

gbs_status gbs_options_set_ranks(gbs_options *options, size_t rank, size_t ranks,
                                 gbs_reduce_fn reduce, void *user)
{
    if (rank >= ranks || (ranks > 1 && reduce == NULL))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "rank %zu of %zu makes no sense; count ranks from 0, and give a function "
                        "that adds over them",
                        rank, ranks);

    options->ctx.rank = rank;
    options->ctx.ranks = ranks;
    options->ctx.reduce = ranks > 1 ? reduce : NULL;
    options->ctx.reduce_user = user;
    return GBS_OK;
}

gbs_status gbs_options_set_table(gbs_options *options, const char *name, const gbs_table *table)
{
    const gbs_option *option = NULL;
    const gbs_table_option given = {.table = table};

    GBS_TRY(find_option(name, &option));
    if (option->type != GBS_TYPE_TABLE)
        return GBS_FAIL(GBS_ERROR_USAGE, "the option \"%s\" takes no table; set it from text",
                        name);
    memcpy((char *)options + option->offsets[0], &given, sizeof given);
    if (option->offsets[1] > 0)
        memcpy((char *)options + option->offsets[1], &given, sizeof given);
    return GBS_OK;
}

const char *gbs_option_describe(size_t index, gbs_option_field field)
{
    static const char *const types[] = {"flag", "integer", "real",  "choice",
                                        "text", "list",    "table", "sizes"};

    if (index >= gbs_option_count)
        return NULL;

    const gbs_option *option = &gbs_option_table[index];
    const gbs_option *opener = option;

    while (opener->section == NULL)
        opener--;

    const char *const fields[] = {option->name,    types[option->type], option->values,
                                  option->initial, option->jobs,        option->help,
                                  opener->section};

    return (size_t)field < GBS_COUNT_OF(fields) ? fields[field] : NULL;
}

bool gbs_option_suits(size_t index, const char *model)
{
    for (const gbs_model_type *const *type = gbs_model_types;
         index < gbs_option_count && *type != NULL; type++)
        if (strcmp((*type)->name, model) == 0)
            return gbs_heeds(*type, gbs_option_table[index].topic);
    return false;
}

static json_t *value_as_json(const gbs_options *options, const gbs_option *option)
{
    const void *field = (const char *)options + option->offsets[0];
    char choice[WORD_SIZE];

    switch (option->type) {
    case GBS_TYPE_FLAG:
        return json_boolean(*(const bool *)field);
    case GBS_TYPE_INTEGER:
        return *(const int64_t *)field == GBS_AUTO ? json_string("auto")
                                                   : json_integer(*(const int64_t *)field);
    case GBS_TYPE_REAL:
        return *(const double *)field == GBS_AUTO ? json_string("auto")
                                                  : json_real(*(const double *)field);
    case GBS_TYPE_CHOICE:
        return nth_choice(option, *(const int *)field, choice) ? json_string(choice) : json_null();
    case GBS_TYPE_LIST:
        return gbs_text_list_json(field);
    case GBS_TYPE_SIZES:
        return gbs_sizes_json(field);
    default:
        return *(const char *const *)field != NULL ? json_string(*(const char *const *)field)
                                                   : json_null();
    }
}

/* Whether an option was set, and a model of this type would ignore it. */
static bool is_foreign(const gbs_options *options, const gbs_option *option,
                       const gbs_model_type *type)
{
    if (gbs_heeds(type, option->topic))
        return false;
    if (option->type == GBS_TYPE_TABLE)
        return option->topic == GBS_ON_COLUMNS && gbs_is_given(options->data.weights);

    json_t *given = value_as_json(options, option);
    json_t *usual = value_as_json(gbs_options_or_defaults(NULL), option);
    const bool differs = given != NULL && usual != NULL && !json_equal(given, usual);

    json_decref(given);
    json_decref(usual);
    return differs;
}

void gbs_warn_of_foreign_options(const gbs_options *options)
{
    const gbs_model_type *type = gbs_model_types[options->model];
    char flag[WORD_SIZE];

    for (const gbs_option *its = gbs_option_table; its < gbs_option_table + gbs_option_count; its++)
        if (is_foreign(options, its, type))
            gbs_warn(&options->ctx, "%s has no effect on a model of the kind %s",
                     gbs_option_flag(its->name, flag, sizeof flag), type->name);
}

static bool needs_rbm(const gbs_options *options)
{
    const gbs_train_config *config = &options->train;
    bool needs = config->optimizer.sparsity > 0 || config->optimizer.rule == GBS_OPTIMIZER_LBFGS;

    for (const gbs_option *its = gbs_option_table; its < gbs_option_table + gbs_option_count; its++)
        needs |= gbs_heeds(&gbs_rbm_type, its->topic) && is_foreign(options, its, &gbs_table_type);
    return needs;
}

static bool wants_potts(const gbs_options *options, const gbs_table *data)
{
    const gbs_model_config *model = &options->train.model;
    bool wants =
        options->model == 0 && data->alphabet != NULL && options->train.optimizer.sparsity == 0 &&
        (model->hidden.count == 0 || model->hidden.of[0] == 0) && !gbs_names_label(&options->data);

    for (const gbs_option *its = gbs_option_table; its < gbs_option_table + gbs_option_count; its++)
        wants &= its->topic != GBS_ON_HIDDEN_KINDS || !is_foreign(options, its, &gbs_table_type);
    return wants;
}

bool gbs_wants_patches(const gbs_options *options)
{
    return options->model == 0 ? options->train.model.patch != GBS_AUTO
                               : gbs_model_types[options->model] == &gbs_patches_type;
}

gbs_status gbs_choose_model(const gbs_options *options, const gbs_table *data,
                            const gbs_model_type **type)
{
    bool is_tabular = false;

    if (options->data.given.count > 0 || options->data.history > 0 || options->data.by != NULL) {
        *type = &gbs_conditional_type;
        if (gbs_model_types[options->model] == &gbs_rbm_type ||
            gbs_model_types[options->model] == *type)
            return GBS_OK;
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--given and --history make a conditional RBM, and not a model of the kind "
                        "%s; drop --model",
                        gbs_model_types[options->model]->name);
    }
    if (gbs_wants_patches(options)) {
        *type = &gbs_patches_type;
        return GBS_OK;
    }
    if (wants_potts(options, data)) {
        *type = &gbs_bm_type;
        return GBS_OK;
    }
    if (options->model == 0 && !needs_rbm(options))
        GBS_TRY(gbs_judge_tabular(data, &options->data, &is_tabular));
    *type = is_tabular ? &gbs_table_type : gbs_model_types[options->model];
    return GBS_OK;
}

json_t *gbs_options_recipe(const gbs_options *options)
{
    json_t *recipe = json_object();

    for (size_t i = 0; i < gbs_option_count; i++) {
        const gbs_option *option = &gbs_option_table[i];

        if (option->in_recipe && gbs_heeds(gbs_model_types[options->model], option->topic) &&
            json_object_set_new(recipe, option->name, value_as_json(options, option)) != 0) {
            json_decref(recipe);
            return NULL;
        }
    }

    /* Fine-tuning makes a classifier, and no value of the option names one. */
    if (json_is_null(json_object_get(recipe, "model")))
        json_object_del(recipe, "model");
    return recipe;
}
