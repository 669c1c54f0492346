/* Describing a problem, and preparing a solver for it. */
#include "base/memory.h"
#include "plan/plan.h"

#include <string.h>

static sgm_layout layout_of(const sgm_array *array)
{
    const int time = array->axes - 1;
    sgm_view view = {.rows = 1, .sample_stride = array->stride[time]};
    for (int axis = time - 1; axis >= 0 && view.rows == 1; axis--) {
        view.rows = array->size[axis];
        view.row_stride = array->stride[axis];
    }
    return sgm_view_layout(&view);
}

static void add(sgm_problem *problem, const sgm_view *shape, sgm_layout layout)
{
    const int index = sgm_operand_count(problem);
    problem->layouts[index] = layout;
    problem->shape.operands[index] = sgm_view_packed(shape, layout, NULL);
}

void sgm_problem_add(sgm_problem *problem, const sgm_array *array, bool is_output)
{
    const int time = array->axes - 1;
    const sgm_view shape = {
        .type = array->type,
        .width = 1,
        .rows = sgm_array_count(array, time),
        .samples = array->size[time],
    };
    add(problem, &shape, layout_of(array));
    if (array->buffer)
        problem->resident = array->buffer;
    if (is_output) {
        problem->outputs++;
    } else {
        problem->inputs++;
        problem->shape.input_end = shape.samples;
    }
}

void sgm_problem_add_broadcast(sgm_problem *problem)
{
    add(problem, &problem->shape.operands[0], SGM_PLANAR);
    problem->broadcast[problem->inputs++] = true;
}

void sgm_problem_add_output(sgm_problem *problem, sgm_type type, int width, int64_t samples,
                            sgm_layout layout)
{
    const sgm_view shape = {
        .type = type,
        .width = width,
        .rows = problem->shape.operands[0].rows,
        .samples = samples,
    };
    add(problem, &shape, layout);
    problem->outputs++;
}

void sgm_problem_set_cost(sgm_problem *problem, double operations_an_output, sgm_type precision)
{
    const sgm_view *operands = problem->shape.operands;
    const double rows = (double)operands[0].rows;
    double bytes = 0;
    for (int i = 0; i < sgm_operand_count(problem); i++)
        bytes += (problem->broadcast[i] ? 1 : rows) * (double)operands[i].samples *
                 (double)sgm_view_sample_bytes(&operands[i]);
    problem->cost = (sgm_cost){
        .operations = operations_an_output * rows * (double)operands[problem->inputs].samples,
        .bytes = bytes,
        .transfer_bytes = bytes,
        .float64 = sgm_real_type(precision) == SGM_F64,
    };
}

static sgm_status upload(sgm_device *device, sgm_table *table, int64_t bytes)
{
    if (bytes > device->limits.binding_bytes)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "the coefficients take %" PRId64
                        " bytes, and a kernel on %s can address %" PRId64
                        "; use fewer, or another device",
                        bytes, device->name, device->limits.binding_bytes);
    sgm_queue *queue = NULL;
    SGM_TRY(sgm_buffer_take(device, bytes, &table->buffer));
    SGM_TRY(sgm_queue_take(device, &queue));
    const sgm_status status =
        sgm_queue_finish(queue, sgm_queue_upload(queue, table->host, table->buffer, bytes));
    sgm_queue_return(queue);
    return status;
}

sgm_status sgm_table_fill(sgm_table *table, sgm_device *device, sgm_type precision,
                          const double *values, int64_t count, int64_t room)
{
    const size_t size = sgm_type_size(precision);
    room = sgm_max(sgm_max(room, count), 1);
    table->host = sgm_allocate(room, size);
    if (!table->host)
        return SGM_ERROR_MEMORY;
    if (precision == SGM_F64)
        memcpy(table->host, values, (size_t)count * size);
    else
        for (int64_t i = 0; i < count; i++)
            ((float *)table->host)[i] = (float)values[i];
    if (sgm_device_is_cpu(device))
        return SGM_OK;
    return upload(device, table, room * (int64_t)size);
}

sgm_status sgm_table_fill_words(sgm_table *table, sgm_device *device, const uint32_t *words,
                                int64_t count)
{
    table->host = sgm_allocate(count, sizeof *words);
    if (!table->host)
        return SGM_ERROR_MEMORY;
    memcpy(table->host, words, (size_t)count * sizeof *words);
    if (sgm_device_is_cpu(device))
        return SGM_OK;
    return upload(device, table, count * (int64_t)sizeof *words);
}

void sgm_table_release(sgm_table *table)
{
    free(table->host);
    sgm_buffer_return(table->buffer);
    *table = (sgm_table){0};
}

sgm_status sgm_solver_set_table(sgm_solver *solver, int index, sgm_type precision,
                                const double *values, int64_t count, int64_t room)
{
    return sgm_table_fill(&solver->tables[index], solver->device, precision, values, count, room);
}

sgm_status sgm_solver_prepare(sgm_solver *solver)
{
    return solver->candidate->prepare ? solver->candidate->prepare(solver) : SGM_OK;
}

void sgm_solver_release(sgm_solver *solver)
{
    for (int i = 0; i < SGM_MAX_TABLES; i++)
        sgm_table_release(&solver->tables[i]);
    if (solver->state)
        solver->free_state(solver->state);
    solver->state = NULL;
}
