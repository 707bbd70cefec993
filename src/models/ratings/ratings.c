/* A model of ratings: its graph, its file, and its type. */
#include "models/ratings/ratings.h"

#include <stdlib.h>

#include "model/structure.h"

static void release(void *own)
{
    gbs_ratings *ratings = own;

    gbs_labels_release(&ratings->users);
    gbs_labels_release(&ratings->items);
    gbs_arena_release(&ratings->arena);
    free(ratings);
}

gbs_status gbs_begin_ratings(gbs_model *model, gbs_ratings **ratings)
{
    model->own = *ratings = gbs_allocate(1, sizeof **ratings);
    return *ratings != NULL ? GBS_OK : GBS_ERROR_MEMORY;
}

gbs_status gbs_build_ratings(gbs_model *model, size_t hidden)
{
    const size_t items = ((const gbs_ratings *)model->own)->items.count;
    gbs_graph *graph = &model->graph;

    GBS_TRY(gbs_graph_add_units(graph, 0, &gbs_binary, items, 0));
    GBS_TRY(gbs_graph_add_units(graph, 0, &gbs_gaussian, items, 0));
    GBS_TRY(gbs_graph_add_units(graph, 1, &gbs_spin, hidden, 0));
    graph->retained = graph->visible;
    graph->marginalized = graph->learnt = graph->hidden;
    GBS_TRY(gbs_graph_couple(graph, GBS_PICKS, GBS_TASTES, &gbs_item_vectors, NULL));
    GBS_TRY(gbs_graph_couple(graph, GBS_GRADES, GBS_TASTES, &gbs_item_vectors, NULL));
    return gbs_graph_lay_out(graph);
}

static json_t *ids_json(const gbs_labels *ids)
{
    return gbs_text_list_json(&(gbs_text_list){(const char **)ids->texts, ids->count});
}

static int describe(const gbs_model *model, json_t *structure)
{
    const gbs_ratings *ratings = model->own;

    return json_object_update_new(structure,
                                  json_pack("{s:o, s:o, s:I}", "items", ids_json(&ratings->items),
                                            "users", ids_json(&ratings->users), "ratings",
                                            (json_int_t)gbs_entry_count(&ratings->kept)));
}

static gbs_status restore_ids(gbs_labels *ids, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));

        if (text != NULL)
            GBS_TRY(gbs_labels_add(ids, text, &(size_t){0}));
        if (ids->count != i + 1)
            return gbs_senseless("an id");
    }
    return GBS_OK;
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    const size_t count = (size_t)json_integer_value(json_object_get(stored->structure, "ratings"));
    const size_t hidden = (size_t)json_integer_value(
        json_object_get(json_array_get(stored->layers, GBS_TASTES), "units"));
    gbs_ratings *ratings = NULL;

    GBS_TRY(gbs_begin_ratings(model, &ratings));
    GBS_TRY(restore_ids(&ratings->users, json_object_get(stored->structure, "users")));
    GBS_TRY(restore_ids(&ratings->items, json_object_get(stored->structure, "items")));
    if (hidden == 0 || ratings->items.count == 0 ||
        gbs_times(hidden, ratings->items.count) > stored->numbers || count > stored->numbers)
        return gbs_senseless("a size");
    ratings->kept = gbs_entries_alloc(&ratings->arena, ratings->users.count, count);
    GBS_TRY(gbs_arena_status(&ratings->arena));
    ratings->kept.starts[ratings->kept.rows] = count;
    return gbs_build_ratings(model, hidden);
}

static gbs_status copy(gbs_model *to, const gbs_model *from)
{
    const gbs_ratings *old = from->own;
    const size_t count = gbs_entry_count(&old->kept);
    gbs_ratings *ratings = NULL;

    GBS_TRY(gbs_begin_ratings(to, &ratings));
    GBS_TRY(gbs_copy_labels(&ratings->users, &old->users));
    GBS_TRY(gbs_copy_labels(&ratings->items, &old->items));
    ratings->scale = old->scale;
    if (count > 0)
        ratings->kept = (gbs_entries){
            old->kept.rows,
            gbs_arena_copy(&ratings->arena, old->kept.starts, old->kept.rows + 1, sizeof(size_t)),
            gbs_arena_copy(&ratings->arena, old->kept.columns, count, sizeof(uint32_t)),
            gbs_arena_copy(&ratings->arena, old->kept.values, count, sizeof(float))};
    return gbs_arena_status(&ratings->arena);
}

/* Each user's number of ratings, and then their items' numbers, which floats hold exactly. */
static gbs_status visit_kept(gbs_tensor_visitor visitor, const gbs_ratings *ratings)
{
    const gbs_entries *kept = &ratings->kept;
    const size_t count = gbs_entry_count(kept);
    float *lengths = NULL;
    float *items = NULL;
    size_t at = 0;

    GBS_TRY(gbs_visit_lasting_floats(visitor, "kept.ratings", kept->values, count));
    GBS_TRY(gbs_visit_matrix(visitor, "kept.counts", 1, kept->rows, &lengths));
    GBS_TRY(gbs_visit_matrix(visitor, "kept.items", 1, count, &items));
    for (size_t user = 0; !visitor.restoring && user < kept->rows; user++)
        lengths[user] = (float)gbs_row_length(kept, user);
    for (size_t i = 0; !visitor.restoring && i < count; i++)
        items[i] = (float)kept->columns[i];

    for (size_t user = 0; visitor.restoring && user < kept->rows; user++) {
        if (!(lengths[user] >= 0 && lengths[user] <= (double)(count - at)))
            return gbs_archive_damaged(visitor.archive, "a count of ratings" GBS_SENSELESS);
        kept->starts[user + 1] = at + (size_t)lengths[user];
        for (; at < kept->starts[user + 1]; at++) {
            if (!(items[at] >= (at > kept->starts[user] ? items[at - 1] + 1 : 0) &&
                  items[at] < (double)ratings->items.count && isfinite(kept->values[at])))
                return gbs_archive_damaged(visitor.archive, "a rating" GBS_SENSELESS);
            kept->columns[at] = (uint32_t)items[at];
        }
    }
    return GBS_OK;
}

static gbs_status tensors(gbs_model *model, gbs_tensor_visitor visitor)
{
    gbs_ratings *ratings = model->own;
    gbs_rating_scale *scale = &ratings->scale;

    GBS_TRY(gbs_visit_doubles(visitor, "scale", &scale->mean, sizeof *scale / sizeof(double)));
    if (!(isfinite(scale->mean + scale->deviation + scale->low + scale->high + scale->median +
                   scale->liked) &&
          scale->deviation >= 0 && scale->user_prior > 0 && scale->residual > 0))
        return gbs_archive_damaged(visitor.archive, "its scale" GBS_SENSELESS);
    return ratings->users.count > 0 ? visit_kept(visitor, ratings) : GBS_OK;
}

const gbs_model_type gbs_ratings_type = {
    "ratings",
    GBS_ON_RATINGS,
    .has_likelihood = true,
    .is_special = true,
    .no_chains = "a model of ratings answers by its mean field",
    .no_estimator = "the likelihood of ratings is always exact",
    .refusal = "a model of ratings reads users and items; use predict, recommend, eval or score",
    .describe = describe,
    .restore = restore,
    .copy = copy,
    .tensors = tensors,
    .release = release,
    .plan = gbs_plan_ratings,
    .evaluate = gbs_evaluate_ratings,
    .score = gbs_score_picks,
    .predict = gbs_predict_ratings,
    .page = &gbs_ratings_page,
};
