#include "plan/tuner.h"

#include "base/clock.h"
#include "base/memory.h"
#include "plan/trial.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define SHELF "choices"

/* Measuring takes a few tenths of a second on the CPU, and with the compiles a second or two on a
 * GPU. It gains a tenth or so of a job, so only jobs this long repay it. */
#define CPU_SECONDS_THAT_REPAY 5.0
#define GPU_SECONDS_THAT_REPAY 10.0

/* No further candidate is started after this long, unless tuning was asked for. */
#define BUDGET_SECONDS 2.0

/* A candidate must beat the rule of thumb's by more than the noise of a short trial. */
#define WINNING_SHARE 0.98

/* A candidate that is estimated to be this many times slower than the best is not tried. A piece
 * that suits the best could take it minutes. */
#define HOPELESS 25.0

static double estimate_of(const sgm_plan *plan, int index)
{
    const sgm_solver solver = sgm_solver_for(plan, index);
    return solver.candidate->estimate ? solver.candidate->estimate(&solver) : 1;
}

static int rule_of_thumb(const sgm_plan *plan)
{
    int best = 0;
    double least = INFINITY;
    for (int i = 0; i < plan->candidate_count; i++) {
        if (plan->candidates[i].declined)
            continue;
        const double estimate = estimate_of(plan, i);
        if (estimate < least || plan->candidates[best].declined) {
            best = i;
            least = estimate;
        }
    }
    return best;
}

static uint64_t kernel_hash(const sgm_operation *operation)
{
    uint64_t hash = SGM_HASH_START;
    for (const char *const *text = operation->kernels; *text; text++)
        hash = sgm_hash(hash, *text, strlen(*text));
    return hash;
}

static void make_key(const sgm_plan *plan, char *key, size_t size)
{
    const sgm_problem *problem = &plan->problem;
    const sgm_device *device = plan->solver.device;
    snprintf(key, size, "%s %s %s|%s|%s|%s|%d|%016" PRIx64, SGM_VERSION, problem->operation->name,
             problem->key, device->backend->name, device->model, device->driver, device->info.units,
             sgm_device_is_cpu(device) ? 0 : kernel_hash(problem->operation));
    for (int i = 0; i < sgm_operand_count(problem); i++) {
        const sgm_view *view = &problem->shape.operands[i];
        const size_t used = strlen(key);
        snprintf(key + used, size - used, "|%s %d 2^%d 2^%d", sgm_type_name(view->type),
                 (int)problem->layouts[i], sgm_log2_up(view->rows), sgm_log2_up(view->samples));
    }
}

static bool recall(const sgm_plan *plan, const char *key, int *index)
{
    sgm_blob name;
    if (!sgm_cache_read(SHELF, key, &name))
        return false;
    bool found = false;
    for (int i = 0; i < plan->candidate_count && !found; i++) {
        found = !plan->candidates[i].declined && strcmp(plan->candidates[i].name, name.data) == 0;
        if (found)
            *index = i;
    }
    free(name.data);
    return found;
}

static sgm_status measure_one(sgm_plan *plan, sgm_trial *trial, int index)
{
    sgm_candidate_info *info = &plan->candidates[index];
    sgm_solver solver = sgm_solver_for(plan, index);
    bool agrees = false;
    sgm_status status = sgm_solver_prepare(&solver);
    if (status == SGM_OK)
        status = sgm_trial_check(trial, &solver, &agrees);
    if (status == SGM_OK && agrees)
        status = sgm_trial_time(trial, &solver, &info->seconds);
    else if (status == SGM_OK)
        info->declined = "its results differ from those of the simplest candidate";
    sgm_solver_release(&solver);
    return status;
}

/* A busy moment can only add to a time, and must not cost the rule of thumb its place. */
static void measure_again(sgm_plan *plan, sgm_trial *trial, int index)
{
    sgm_candidate_info *info = &plan->candidates[index];
    const double first = info->seconds;
    if (!info->declined && measure_one(plan, trial, index) == SGM_OK)
        info->seconds = fmin(first, info->seconds);
}

/* On entry *index is the rule of thumb's choice. */
static sgm_status measure(sgm_plan *plan, sgm_trial *trial, double deadline, int *index)
{
    const double hopeless = HOPELESS * estimate_of(plan, *index);
    bool has_reference = false;
    for (int i = 0; i < plan->candidate_count; i++) {
        sgm_candidate_info *info = &plan->candidates[i];
        if (info->declined || estimate_of(plan, i) > hopeless ||
            (has_reference && i != *index && sgm_now() > deadline))
            continue;
        const sgm_status status = measure_one(plan, trial, i);
        if (status != SGM_OK && !has_reference)
            return status;
        if (status != SGM_OK)
            *info = (sgm_candidate_info){info->name, "it failed to compile or run", 0};
        has_reference = true;
    }
    measure_again(plan, trial, *index);
    const sgm_candidate_info *favourite = &plan->candidates[*index];
    double to_beat = favourite->declined ? INFINITY : WINNING_SHARE * favourite->seconds;
    for (int i = 0; i < plan->candidate_count; i++) {
        if (plan->candidates[i].seconds > 0 && plan->candidates[i].seconds < to_beat) {
            to_beat = plan->candidates[i].seconds;
            *index = i;
        }
    }
    return SGM_OK;
}

static sgm_status measure_and_store(sgm_plan *plan, const char *key, double budget, int *index)
{
    const sgm_solver favourite = sgm_solver_for(plan, *index);
    sgm_trial trial;
    sgm_status status = sgm_trial_open(&favourite, &trial);
    if (status == SGM_OK)
        status = measure(plan, &trial, sgm_now() + budget, index);
    sgm_trial_close(&trial);
    const char *name = plan->candidates[*index].name;
    if (status == SGM_OK)
        sgm_cache_write(SHELF, key, name, strlen(name));
    return status;
}

static int accepting(const sgm_plan *plan)
{
    int count = 0;
    for (int i = 0; i < plan->candidate_count; i++)
        count += !plan->candidates[i].declined;
    return count;
}

static bool repays(const sgm_plan *plan)
{
    const sgm_device *device = plan->solver.device;
    const double seconds =
        sgm_cost_seconds(device, &plan->problem.cost) * fmax(plan->problem.repeats, 1);
    return seconds > (sgm_device_is_cpu(device) ? CPU_SECONDS_THAT_REPAY : GPU_SECONDS_THAT_REPAY);
}

static bool is_switched_off(void)
{
    const char *setting = getenv("SIGMILL_TUNE");
    return setting && strcmp(setting, "off") == 0;
}

sgm_status sgm_tuner_choose(sgm_plan *plan, sgm_tune tune, int *index)
{
    *index = rule_of_thumb(plan);
    const sgm_view *output = &plan->problem.shape.operands[plan->problem.inputs];
    if (tune == SGM_TUNE_OFF || output->rows == 0 || output->samples == 0)
        return SGM_OK;
    if (tune == SGM_TUNE_AUTO && (accepting(plan) == 1 || is_switched_off()))
        return SGM_OK;

    char key[SGM_MESSAGE_SIZE];
    make_key(plan, key, sizeof key);
    if (tune == SGM_TUNE_NOW)
        return measure_and_store(plan, key, INFINITY, index);
    /* Nobody asked for a measurement, so one that fails leaves the rule of thumb's choice. */
    if (!recall(plan, key, index) && repays(plan))
        (void)measure_and_store(plan, key, BUDGET_SECONDS, index);
    return SGM_OK;
}
