/* The routes that answer in JSON. */
#include "files/channels.h"
#include "view/routes.h"

#include <math.h>

static json_t *channels_json(const sgm_signal *signal)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < sgm_signal_channels(signal); i++) {
        const sgm_channel *channel = sgm_signal_channel(signal, i);
        json_array_append_new(list,
                              json_pack("{s:o, s:o, s:s}", "name", json_text(channel->name), "unit",
                                        json_text(channel->unit), "kind", kind_name(channel)));
    }
    return list;
}

void answer_info(exchange *own)
{
    if (!read_scene(own))
        return;
    const settings *asked = own->shown->asked;
    const sgm_signal *signal = sgm_pipeline_output(own->scene->pipeline);
    const double rate = sgm_signal_rate(signal);
    const double centre = sgm_signal_centre(signal);
    reply_json(own, json_pack("{s:s, s:o, s:o, s:I, s:o, s:o, s:s, s:o, s:o, s:o}", "version",
                              sgm_version(), "name", json_text(input_name(own->shown->source).text),
                              "stages", json_text(own->scene->stages), "samples",
                              (json_int_t)sgm_signal_length(signal), "sample_rate",
                              json_number(rate > 0 ? rate : NAN), "centre",
                              json_number(centre != 0 ? centre : NAN), "dtype",
                              sgm_type_name(sgm_signal_type(signal)), "from",
                              json_number(was_given(asked, "from") ? asked->from : NAN), "to",
                              json_number(was_given(asked, "to") ? asked->to : NAN), "channels",
                              channels_json(signal)));
}

static json_t *options_json(const sgm_stage_info *stage)
{
    json_t *list = json_array();
    for (const sgm_stage_option *const *option = stage->options; option && *option; option++)
        json_array_append_new(list, json_pack("{s:s, s:s, s:s?, s:s}", "name", (*option)->name,
                                              "values", (*option)->values, "default",
                                              (*option)->fallback, "help", (*option)->help));
    return list;
}

void answer_stages(exchange *own)
{
    json_t *list = json_array();
    for (int i = 0; sgm_stage_describe(i); i++) {
        const sgm_stage_info *stage = sgm_stage_describe(i);
        json_array_append_new(list, json_pack("{s:s, s:s?, s:s, s:o}", "name", stage->name,
                                              "arguments", stage->arguments, "help", stage->help,
                                              "options", options_json(stage)));
    }
    reply_json(own, list);
}

void answer_progress(exchange *own)
{
    const phrase trouble = builder_trouble(own->shown);
    reply_json(own, json_pack("{s:f, s:o}", "built", sgm_pyramid_built(own->shown->home->pyramid),
                              "error", json_text(*trouble.text ? trouble.text : NULL)));
}
