#include "shell/command.h"

#include <string.h>

/* Each is defined in the file of its name under commands/. */
extern const command info_command, run_command, plot_command, envelope_command, psd_command,
    stats_command, peaks_command, edges_command, fit_command, channels_command, view_command,
    pyramid_command, peacoqc_command, synth_command, devices_command, kernels_command, tune_command,
    bench_command, manual_command, completion_command;

const command *const commands[] = {
    &info_command,     &run_command,        &plot_command,
    &envelope_command, &psd_command,        &stats_command,
    &peaks_command,    &edges_command,      &fit_command,
    &channels_command, &view_command,       &pyramid_command,
    &peacoqc_command,  &synth_command,      &devices_command,
    &kernels_command,  &tune_command,       &bench_command,
    &manual_command,   &completion_command, NULL,
};

const command *find_command(const char *name)
{
    for (int i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

const command_option *option_at(const command *owner, int index)
{
    for (int list = 0; list < MAX_OPTION_LISTS && owner->options[list]; list++)
        for (const command_option *option = owner->options[list]; option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

bool was_given(const settings *asked, const char *name)
{
    for (int i = 0; i < asked->given_count; i++)
        if (strcmp(asked->given[i].name, name) == 0)
            return true;
    return false;
}

const char *first_given(const settings *asked, const command_option *list)
{
    while (list->name && !was_given(asked, list->name))
        list++;
    return list->name;
}
