#include "plan/plan.h"

#include "base/memory.h"
#include "plan/tuner.h"

#include <stdio.h>
#include <string.h>

static const sgm_candidate *const *candidates_of(const sgm_plan *plan)
{
    const sgm_operation *operation = plan->problem.operation;
    return sgm_device_is_cpu(plan->solver.device) ? operation->cpu_candidates
                                                  : operation->gpu_candidates;
}

sgm_solver sgm_solver_for(const sgm_plan *plan, int index)
{
    return (sgm_solver){
        .candidate = candidates_of(plan)[index],
        .problem = &plan->problem,
        .device = plan->solver.device,
    };
}

static sgm_status list_candidates(sgm_plan *plan)
{
    bool any = false;
    for (int i = 0; i < SGM_MAX_CANDIDATES && candidates_of(plan)[i]; i++) {
        const sgm_solver solver = sgm_solver_for(plan, i);
        const sgm_candidate *candidate = solver.candidate;
        plan->candidates[i].name = candidate->name;
        plan->candidates[i].declined = candidate->declines ? candidate->declines(&solver) : NULL;
        any |= !plan->candidates[i].declined;
        plan->candidate_count++;
    }
    if (!any)
        return sgm_fail(SGM_ERROR_UNSUPPORTED, "%s cannot run this %s: %s; use another device",
                        plan->solver.device->name, plan->problem.operation->name,
                        plan->candidates[0].declined);
    return SGM_OK;
}

static sgm_status find_candidate(const sgm_plan *plan, const char *name, int *index)
{
    const char *operation = plan->problem.operation->name;
    char known[256] = "";
    for (*index = 0; *index < plan->candidate_count; ++*index) {
        const sgm_candidate_info *info = &plan->candidates[*index];
        if (strcmp(info->name, name) == 0 && info->declined)
            return sgm_fail(SGM_ERROR_UNSUPPORTED, "the %s candidate %s declines: %s", operation,
                            name, info->declined);
        if (strcmp(info->name, name) == 0)
            return SGM_OK;
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *index ? ", " : "",
                 info->name);
    }
    return sgm_fail(SGM_ERROR_ARGUMENT, "%s has no candidate '%.40s' on %s; it has %s", operation,
                    name, plan->solver.device->name, known);
}

static sgm_status set_up(sgm_plan *plan, sgm_device *device, const char *candidate, sgm_tune tune)
{
    SGM_REQUIRE(device);
    if ((unsigned)tune > SGM_TUNE_NOW)
        return sgm_fail(SGM_ERROR_ARGUMENT, "tune is %d, which is not an sgm_tune", (int)tune);
    if (!device->backend && plan->problem.resident)
        device = plan->problem.resident->device;
    plan->problem.resident = NULL;
    SGM_TRY(sgm_device_resolve(device, &plan->problem.cost, &device));
    plan->solver.device = sgm_device_retain(device);

    SGM_TRY(list_candidates(plan));
    int index = 0;
    SGM_TRY(candidate ? find_candidate(plan, candidate, &index)
                      : sgm_tuner_choose(plan, tune, &index));
    plan->solver = sgm_solver_for(plan, index);
    return sgm_solver_prepare(&plan->solver);
}

static void free_parameters(const sgm_problem *problem)
{
    if (problem->operation->release)
        problem->operation->release(problem->parameters);
    free(problem->parameters);
}

sgm_status sgm_plan_create(sgm_device *device, const sgm_problem *problem, const char *candidate,
                           sgm_tune tune, sgm_plan **plan)
{
    sgm_plan *made = sgm_allocate(1, sizeof *made);
    if (!made) {
        free_parameters(problem);
        return SGM_ERROR_MEMORY;
    }
    made->problem = *problem;
    const sgm_status status = set_up(made, device, candidate, tune);
    if (status == SGM_OK)
        *plan = made;
    else
        sgm_plan_free(made);
    return status;
}

void sgm_plan_free(sgm_plan *plan)
{
    if (!plan)
        return;
    sgm_solver_release(&plan->solver);
    free_parameters(&plan->problem);
    sgm_device_close(plan->solver.device);
    free(plan);
}

sgm_device *sgm_plan_device(const sgm_plan *plan)
{
    return plan->solver.device;
}

static const sgm_plan *chooser(const sgm_plan *plan)
{
    return plan->problem.delegate ? plan->problem.delegate : plan;
}

const char *sgm_plan_choice(const sgm_plan *plan)
{
    return chooser(plan)->solver.candidate->name;
}

const sgm_candidate_info *sgm_plan_candidate(const sgm_plan *plan, int index)
{
    plan = chooser(plan);
    return index >= 0 && index < plan->candidate_count ? &plan->candidates[index] : NULL;
}
