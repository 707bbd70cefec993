/* The gradient of a machine's log-likelihood is the data's statistics less the model's (Bengio
 * 2009, equation 20). Its methods share the positive phase, and differ only in where their weighted
 * negative states come from. */
#ifndef GBS_TRAIN_LEARNERS_TWO_PHASE_H
#define GBS_TRAIN_LEARNERS_TWO_PHASE_H

#include "train/learners/objective.h"

/* One thread's share of an update. */
typedef struct gbs_train_chunk {
    gbs_train_step now;
    const gbs_batch *data; /* its slice of the positive phase, with its inputs */
    gbs_range negatives;   /* its rows of the negative phase */
} gbs_train_chunk;

typedef struct gbs_method {
    gbs_learner_ops learner; /* {GBS_TWO_PHASE(name)} */

    /* Refuses units that do not suit it. Otherwise makes `state`, and sets `negatives`, `sweeps`
     * and, if the negative states belong to the data's rows, `each`. */
    gbs_status (*alloc)(gbs_objective *objective, gbs_arena *arena);

    /* Fills a chunk's negative states, with their inputs right. It may change the weights of those
     * and of the chunk's data. */
    void (*fill)(const gbs_objective *objective, const gbs_train_chunk *chunk);

    /* Any of these may be NULL. They run when the graph has its first parameters, before the chunks
     * of an update, after its step, for a checkpoint, and in place of gbs_gradient_finish(). */
    void (*start)(gbs_objective *objective);
    void (*prepare)(gbs_objective *objective, gbs_train_step now);
    void (*follow)(gbs_objective *objective, gbs_train_step now);
    gbs_status (*visit)(const gbs_objective *objective, gbs_tensor_visitor visitor);
    void (*conclude)(gbs_objective *objective);

    bool allows_quantized; /* it meets the weights only through inputs */

    /* The batch of which its negative states are only a part, or NULL. */
    gbs_batch *(*all_states)(const gbs_objective *objective);
} gbs_method;

extern const gbs_method gbs_cd, gbs_jumping_cd, gbs_pcd, gbs_thinned_pcd, gbs_fast_pcd,
    gbs_parallel_tempering, gbs_exact_gradient, gbs_pseudo_likelihood, gbs_score_matching,
    gbs_ratio_matching, gbs_no_chains;

/* The share of PCD's cost that gbs_thinned_pcd would have, or one where it does not suit. */
double gbs_thinned_share(const gbs_graph *graph, const gbs_dataset *dataset);

#define GBS_TWO_PHASE(name)                                                                        \
    name, gbs_two_phase_create, gbs_two_phase_start, gbs_two_phase_update, gbs_two_phase_visit

gbs_status gbs_two_phase_create(gbs_learner *learner, gbs_arena *arena);
void gbs_two_phase_start(gbs_learner *learner);
bool gbs_two_phase_update(gbs_learner *learner, uint64_t update);
gbs_status gbs_two_phase_visit(const gbs_learner *learner, gbs_tensor_visitor visitor);

/* `relocate`, for a method whose negative states move only by the device's operations. */
void gbs_relocate_chains(gbs_learner *learner, bool up);

/* All of the start but the method's own, for a caller who has set the chains. */
void gbs_two_phase_start_steps(gbs_learner *learner);

/* For methods: starts chains near the graph's first distribution, and computes their inputs. */
void gbs_objective_start_chains(const gbs_objective *objective, const gbs_batch *chains);

#endif
