/* Copying, as an operation so small that it needs no plan: the driver's staging does the work. */
#include "base/error.h"
#include "plan/driver.h"
#include "plan/repack.h"

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    (void)solver;
    return sgm_repack(queue, &piece->operands[0], &piece->operands[1]);
}

static const sgm_candidate candidate = {.name = "repack", .run = run};
static const sgm_operation operation = {.name = "a copy"};

static bool on_gpu(const sgm_array *array)
{
    return array->buffer && !sgm_device_is_cpu(array->buffer->device);
}

sgm_status sgm_copy(sgm_device *device, sgm_queue *queue, const sgm_array *from,
                    const sgm_array *to)
{
    SGM_REQUIRE(device);
    SGM_TRY(sgm_check_shape(from, "the input"));
    SGM_TRY(sgm_check_shape(to, "the output"));
    sgm_problem problem = {.operation = &operation};
    sgm_problem_add(&problem, from, false);
    sgm_problem_add(&problem, to, true);
    problem.shape.operands[1].type = from->type;

    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = from;
    call.outputs = to;
    call.queue = queue;
    if (!on_gpu(from) && !on_gpu(to) && !sgm_device_is_cpu(device)) {
        device = device->host;
        call.queue = NULL;
    } else if (!device->backend) {
        device = (on_gpu(from) ? from : to)->buffer->device;
    }
    const sgm_solver solver = {.candidate = &candidate, .problem = &problem, .device = device};
    return sgm_drive_call(&solver, &call);
}
