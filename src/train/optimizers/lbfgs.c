/* The two-loop recursion, and a backtracking line search. */
#include "train/optimizers/lbfgs.h"

#include <math.h>
#include <string.h>

#include "kernels/kernels.h"

enum {
    MAX_TRIALS = 24,
    MAX_STALLS = 3
};

/* The share of the gain that the slope promises, which a step must deliver (Armijo 1966). */
#define MIN_DELIVERY 1e-4

/* A gain below this share of the value is near the rounding of floats, and far below any sampling
 * error. */
#define MIN_GAIN 1e-6

void gbs_lbfgs_alloc(gbs_lbfgs *solver, gbs_arena *arena, bool has_l1)
{
    for (size_t i = 0; i < solver->memory; i++) {
        solver->steps[i] = gbs_arena_alloc(arena, solver->size, sizeof(float));
        solver->changes[i] = gbs_arena_alloc(arena, solver->size, sizeof(float));
    }
    solver->scales = gbs_arena_alloc(arena, solver->size, sizeof(float));
    solver->l1 = has_l1 ? gbs_arena_alloc(arena, solver->size, sizeof(float)) : NULL;
    solver->point = gbs_arena_alloc(arena, solver->size, sizeof(float));
    solver->gradient = gbs_arena_alloc(arena, solver->size, sizeof(float));
    solver->slope = has_l1 ? gbs_arena_alloc(arena, solver->size, sizeof(float)) : solver->gradient;
    solver->direction = gbs_arena_alloc(arena, solver->size, sizeof(float));
}

static double evaluate(const gbs_lbfgs *solver)
{
    double value = solver->evaluate(solver->context);

    for (size_t i = 0; solver->l1 != NULL && i < solver->size; i++)
        value += solver->l1[i] * fabsf(solver->point[i]);
    return value;
}

/* At zero, the penalty's slope is whichever of its range comes nearest to cancelling the gradient.
 */
static void find_slope(const gbs_lbfgs *solver)
{
    for (size_t i = 0; solver->l1 != NULL && i < solver->size; i++) {
        const float l1 = solver->l1[i];

        solver->slope[i] = solver->gradient[i] +
                           (solver->point[i] != 0 ? copysignf(l1, solver->point[i])
                                                  : -fmaxf(-l1, fminf(l1, solver->gradient[i])));
    }
}

static size_t ring_place(const gbs_lbfgs *solver, size_t age)
{
    return ((size_t)solver->made - 1 - age) % solver->memory;
}

/* Sizes the guess at the diagonal so that it fits the latest step. */
static double fit_scales(const gbs_lbfgs *solver, double curvature)
{
    const float *change = solver->changes[ring_place(solver, 0)];
    double sum = 0;

    for (size_t i = 0; i < solver->size; i++)
        sum += change[i] * change[i] * solver->scales[i];
    return curvature / sum;
}

/* A step along which the function did not curve upwards says nothing, and is passed over. */
static void find_direction(const gbs_lbfgs *solver)
{
    const gbs_kernels *cpu = gbs_cpu();
    const size_t size = solver->size;
    const size_t known = gbs_min((size_t)solver->made, solver->memory);
    double curvatures[GBS_LBFGS_MEMORY] = {0};
    double shares[GBS_LBFGS_MEMORY] = {0};
    float *direction = solver->direction;

    memcpy(direction, solver->slope, size * sizeof(float));
    for (size_t age = 0; age < known; age++) {
        const size_t at = ring_place(solver, age);

        curvatures[age] = cpu->dot(solver->steps[at], solver->changes[at], size);
        if (curvatures[age] > 0) {
            shares[age] = cpu->dot(solver->steps[at], direction, size) / curvatures[age];
            cpu->add_row(direction, (float)-shares[age], solver->changes[at], size);
        }
    }

    const float factor = curvatures[0] > 0 ? (float)fit_scales(solver, curvatures[0]) : 1;
    for (size_t i = 0; i < size; i++)
        direction[i] *= factor * solver->scales[i];

    for (size_t age = known; age-- > 0;) {
        const size_t at = ring_place(solver, age);

        if (curvatures[age] > 0)
            cpu->add_row(direction,
                         (float)(shares[age] -
                                 cpu->dot(solver->changes[at], direction, size) / curvatures[age]),
                         solver->steps[at], size);
    }
    for (size_t i = 0; solver->l1 != NULL && i < size; i++)
        if (solver->l1[i] > 0 && direction[i] * solver->slope[i] <= 0)
            direction[i] = 0;
}

/* A penalised number that would change its sign stops at zero. */
static void move(const gbs_lbfgs *solver, const float *origin, float length)
{
    memcpy(solver->point, origin, solver->size * sizeof(float));
    if (length > 0)
        gbs_cpu()->add_row(solver->point, -length, solver->direction, solver->size);
    for (size_t i = 0; solver->l1 != NULL && i < solver->size; i++)
        if (solver->l1[i] > 0 && solver->point[i] * origin[i] < 0)
            solver->point[i] = 0;
}

static bool search_line(gbs_lbfgs *solver, const float *origin)
{
    const double before = solver->value;
    const double promised = gbs_cpu()->dot(solver->slope, solver->direction, solver->size);
    float length = 1;

    for (size_t trial = 0; trial < MAX_TRIALS && promised > 0; trial++) {
        move(solver, origin, length);
        solver->value = evaluate(solver);
        if (solver->value <= before - MIN_DELIVERY * length * promised)
            return true;
        length *= solver->value < 2 * fabs(before) ? 0.4F : 0.1F;
    }
    move(solver, origin, 0);
    solver->value = evaluate(solver);
    return false;
}

/* older = newer - older. */
static void subtract_from(const float *newer, float *older, size_t size)
{
    gbs_cpu()->scale_row(older, -1, size);
    gbs_cpu()->add_row(older, 1, newer, size);
}

bool gbs_lbfgs_step(gbs_lbfgs *solver)
{
    float *step = solver->steps[(size_t)solver->made % solver->memory];
    float *change = solver->changes[(size_t)solver->made % solver->memory];

    if (!solver->evaluated)
        solver->value = evaluate(solver);
    solver->evaluated = true;

    const double before = solver->value;

    find_slope(solver);
    find_direction(solver);
    memcpy(step, solver->point, solver->size * sizeof(float));
    memcpy(change, solver->gradient, solver->size * sizeof(float));
    if (!search_line(solver, step))
        return false;

    subtract_from(solver->point, step, solver->size);
    subtract_from(solver->gradient, change, solver->size);
    solver->made++;
    solver->stalls =
        before - solver->value < MIN_GAIN * fmax(1, fabs(before)) ? solver->stalls + 1 : 0;
    return solver->stalls < MAX_STALLS;
}
