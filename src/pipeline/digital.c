#include "pipeline/digital.h"

#include "base/error.h"
#include "ops/hold/hold.h"

/* The first run of digital channels from `first` on; empty if there is none. */
static sgm_range next_run(const sgm_signal *signal, int64_t first)
{
    while (first < signal->channel_count && signal->channels[first].kind != SGM_CHANNEL_DIGITAL)
        first++;
    int64_t end = first;
    while (end < signal->channel_count && signal->channels[end].kind == SGM_CHANNEL_DIGITAL)
        end++;
    return (sgm_range){first, end};
}

static bool has_digital_channel(const sgm_signal *signal)
{
    return sgm_range_size(next_run(signal, 0)) > 0;
}

sgm_status sgm_digital_configure(sgm_stage *stage, const sgm_signal *input)
{
    stage->needs = stage->reach;
    if (!has_digital_channel(input) || stage->mixing)
        return SGM_OK;
    if (stage->output->channel_count != input->channel_count)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "digital channels cannot pass through it; leave them out");
    const sgm_reach hold = sgm_hold_reach(stage->reach.up, stage->reach.down);
    stage->needs.before = sgm_max(stage->reach.before, hold.before);
    stage->needs.after = sgm_max(stage->reach.after, hold.after);
    return SGM_OK;
}

sgm_status sgm_digital_prepare(sgm_stage *stage, const sgm_signal *input, sgm_device *device)
{
    const sgm_reach *reach = &stage->reach;
    const bool is_copy = reach->up == reach->down && input->type == stage->output->type;
    if (is_copy || !has_digital_channel(input))
        return SGM_OK;
    return sgm_hold_plan(device, input->type, stage->output->type, reach->up, reach->down,
                         &stage->digital);
}

static sgm_array rows_of(const sgm_view *view, sgm_range rows, sgm_range samples)
{
    const sgm_view part = sgm_view_part(view, rows, samples);
    return sgm_view_array(&part);
}

static sgm_status copy_rows(const sgm_step *step, sgm_range rows)
{
    const int64_t first = step->output_position - step->input_position;
    const int64_t count = step->output.samples;
    const sgm_array from = rows_of(&step->input, rows, (sgm_range){first, first + count});
    const sgm_array to = rows_of(&step->output, rows, (sgm_range){0, count});
    return sgm_copy(step->queue->device, step->queue, &from, &to);
}

static sgm_status hold_rows(const sgm_plan *plan, const sgm_step *step, sgm_range rows)
{
    for (sgm_range row = {rows.begin, rows.begin + 1}; row.begin < rows.end;
         row.begin = row.end++) {
        const sgm_array from = rows_of(&step->input, row, (sgm_range){0, step->input.samples});
        const sgm_array to = rows_of(&step->output, row, (sgm_range){0, step->output.samples});
        SGM_TRY(sgm_step_submit(plan, step, &from, &to));
    }
    return SGM_OK;
}

sgm_status sgm_digital_run(const sgm_stage *stage, const sgm_step *step)
{
    if (stage->mixing)
        return SGM_OK;
    for (sgm_range rows = next_run(stage->output, 0); rows.end > rows.begin;
         rows = next_run(stage->output, rows.end))
        SGM_TRY(stage->digital ? hold_rows(stage->digital, step, rows) : copy_rows(step, rows));
    return SGM_OK;
}
