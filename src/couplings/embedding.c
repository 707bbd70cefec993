/* A table of vectors below a dense coupling. */
#include "couplings/embedding.h"

#include <string.h>

#include "base/text.h"
#include "couplings/dense.h"

enum {
    TASK_VECTORS = 64
};

static gbs_status shape(gbs_coupling *coupling, gbs_arena *arena, const void *layout)
{
    const gbs_embedding_layout *of = layout;
    gbs_units *lower = coupling->ends;

    lower->width = lower->stride = of->units * gbs_padded(of->width);
    coupling->layout = gbs_arena_copy(arena, of, 1, sizeof *of);
    coupling->mirror_size = lower->stride * coupling->ends[1].stride;
    coupling->size = coupling->mirror_size + of->categories * gbs_padded(of->width);
    coupling->count = (of->categories + of->units * coupling->ends[1].width) * of->width;
    coupling->cost = (double)coupling->mirror_size / GBS_BLOCK;
    gbs_dense_cut(coupling);
    return gbs_arena_status(arena);
}

static void look_up(const gbs_coupling *coupling, gbs_values indices, gbs_values vectors)
{
    const gbs_tile table = gbs_embedding_vectors(coupling);

    for (size_t row = 0; row < indices.rows; row++)
        for (size_t unit = 0; unit < indices.count; unit++)
            memcpy(gbs_reals_of(vectors, row) + unit * table.stride,
                   gbs_vector_of(coupling, gbs_indices_of(indices, row)[unit] - unit * table.rows),
                   table.stride * sizeof(float));
}

static void init(const gbs_coupling *coupling, gbs_rng_key rng, float deviation)
{
    const gbs_tile vectors = gbs_embedding_vectors(coupling);

    for (rng.row = 0; rng.row < coupling->ends[0].stride; rng.row += (uint32_t)vectors.stride)
        gbs_dense_draw_rows(coupling, rng, deviation, vectors.width);
    gbs_draw_tile(vectors, 0, rng, deviation);
}

gbs_status gbs_visit_vectors(gbs_tensor_visitor visitor, const char *name, gbs_tile vectors)
{
    float *stored = NULL;

    GBS_TRY(gbs_visit_matrix(visitor, name, vectors.rows, vectors.width, &stored));
    for (size_t row = 0; row < vectors.rows; row++)
        gbs_visit_entries(visitor, vectors.data + row * vectors.stride,
                          stored + row * vectors.width, vectors.width * sizeof *stored);
    return GBS_OK;
}

static gbs_status tensors(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                          const char *prefix, const char *name)
{
    const gbs_tile vectors = gbs_embedding_vectors(coupling);
    char own[GBS_TENSOR_NAME_SIZE];

    GBS_TRY(
        gbs_visit_vectors(visitor, gbs_format(own, sizeof own, "%sembedding", prefix), vectors));
    return gbs_dense_visit(coupling, visitor, name, coupling->ends[0].count, vectors.width);
}

typedef struct stepping {
    const gbs_coupling *coupling;
    const gbs_weight_step *step;
    gbs_tile vectors;
    size_t first;
} stepping;

/* A vector pays the penalties of all the updates that it sat out, on average, when it is touched.
 */
static void step_vectors(void *context, size_t task, size_t worker)
{
    const stepping *job = context;
    const gbs_touched *touched = job->step->statistics.touched;
    const size_t width = job->vectors.stride;

    (void)worker;
    for (size_t i = task * TASK_VECTORS; i < gbs_min(touched->count, (task + 1) * TASK_VECTORS);
         i++) {
        const gbs_stepped block =
            gbs_stepped_at(job->coupling, job->step,
                           (gbs_tile){job->vectors.data + touched->categories[i] * width, 1, width},
                           (gbs_tile){gbs_reals_of(touched->sums, i) + job->first, 1, width});
        gbs_rule rule = job->step->rule;

        rule.l1 *= touched->waits[i];
        rule.l2 *= touched->waits[i];
        gbs_cpu()->step(&block, &rule, NULL);
    }
}

void gbs_step_touched(const gbs_coupling *coupling, const gbs_weight_step *step, gbs_tile vectors,
                      size_t first)
{
    gbs_parallel_for(gbs_div_ceil(step->statistics.touched->count, TASK_VECTORS), step_vectors,
                     &(stepping){coupling, step, vectors, first});
}

static void end_step(const gbs_coupling *coupling, const gbs_weight_step *step)
{
    gbs_step_touched(coupling, step, gbs_embedding_vectors(coupling), 0);
}

/* Words change by whole vectors, so there are no flips. */
const gbs_coupling_ops gbs_embedding = {shape,
                                        gbs_dense_input,
                                        NULL,
                                        gbs_entry_weight,
                                        gbs_dense_add_gradient,
                                        gbs_dense_entry,
                                        .feed = look_up,
                                        gbs_dense_refresh,
                                        init,
                                        tensors,
                                        gbs_dense_step,
                                        end_step};
