#include "sigmill/kernels.h"
#include "shell/command.h"
#include "shell/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LAYOUTS "planar|interleaved"

static const command_option options[] = {
    {"json", NULL, "print JSON: the list, or a kernel's source and launch",
     INTO(json, OPTION_FLAG)},
    {"target", "cuda|hip|opencl|metal|glsl|spirv|slang",
     "print the kernel's source in this language", INTO(target, OPTION_CHOICE)},
    {"operation", "NAME", "which of the operations that use the kernel",
     INTO(operation, OPTION_TEXT)},
    {"candidate", "NAME", "which of the operation's candidates", INTO(candidate, OPTION_TEXT)},
    {"dtype", "TYPE", "the input's element type", INTO(type, OPTION_TYPE)},
    {"layout", LAYOUTS, "the input's layout (default planar)", INTO(layout, OPTION_CHOICE)},
    {"output-dtype", "TYPE", "for a conversion", INTO(dtype.type, OPTION_TYPE)},
    {"output-layout", LAYOUTS, "for a conversion", INTO(output_layout, OPTION_CHOICE)},
    {"size", "N[xN[xN]]", "the operation's sizes, such as a filter's taps",
     INTO(sizes, OPTION_TEXT)},
    {"channel-count", "N", "channels, or matrices in a batch", INTO(channel_count, OPTION_INTEGER),
     .least = 1, .most = MAX_INTEGER},
    {"samples", "N", "samples a channel", INTO(samples, OPTION_INTEGER), .least = 1,
     .most = MAX_INTEGER},
    {"shared-limit", "BYTES", "shared memory that a group may use (default the target's)",
     INTO(shared_limit, OPTION_INTEGER), .least = 1, .most = MAX_INTEGER},
    {0},
};

static const char *layout_name(sgm_layout layout)
{
    return layout == SGM_PLANAR ? "planar" : "interleaved";
}

static const char *bound_name(const sgm_kernel_form *form)
{
    return form->bound_by_arithmetic ? "arithmetic" : "memory";
}

static phrase sizes_phrase(const sgm_kernel_options *problem)
{
    phrase sizes = {""};
    for (int i = 0; i < SGM_KERNEL_SIZES && problem->sizes[i]; i++)
        sizes = phrase_of("%s%s%" PRId64, sizes.text, i ? "x" : "", problem->sizes[i]);
    return sizes;
}

static void print_form(const sgm_kernel_form *form)
{
    const sgm_kernel_options *problem = form->options;
    phrase types = phrase_of("%s", sgm_type_name(problem->type));
    if (problem->output_type)
        types = phrase_of("%s to %s", types.text, sgm_type_name(problem->output_type));
    printf("  %-18s %-12s %-17s %-11s %-11s %7d %6" PRId64 "  %s\n", problem->operation,
           problem->candidate ? problem->candidate : "", types.text, layout_name(problem->layout),
           sizes_phrase(problem).text, form->group_size, form->shared_bytes, bound_name(form));
}

/* Operations that share a kernel may mean different things by a size. */
static void print_size_meanings(const sgm_kernel_info *info)
{
    const char *last = NULL;
    for (int i = 0; i < info->form_count; i++) {
        const char *meaning = info->forms[i]->sizes_are;
        if (meaning && (!last || strcmp(meaning, last) != 0)) {
            printf(last ? ", or %s" : "\n  size: %s", meaning);
            last = meaning;
        }
    }
}

static void print_kernel(const sgm_kernel_info *info)
{
    printf("%s: %s\n  types:", info->name, info->summary);
    for (int i = 0; i < info->type_count; i++)
        printf(" %s", sgm_type_name(info->types[i]));
    print_size_meanings(info);
    printf("\n  %-18s %-12s %-17s %-11s %-11s %7s %6s  %s\n", "operation", "candidate", "dtype",
           "layout", "size", "threads", "shared", "bound by");
    for (int i = 0; i < info->form_count; i++)
        print_form(info->forms[i]);
}

/* Under the names of the command's options, and with only those that apply. */
static json_t *problem_json(const sgm_kernel_options *problem)
{
    const bool converts = problem->output_type != SGM_NO_TYPE;
    return json_pack("{ss ss* ss ss ss* ss* ss* sI so* sI}", "operation", problem->operation,
                     "candidate", problem->candidate, "dtype", sgm_type_name(problem->type),
                     "layout", layout_name(problem->layout), "output-dtype",
                     converts ? sgm_type_name(problem->output_type) : NULL, "output-layout",
                     converts ? layout_name(problem->output_layout) : NULL, "size",
                     problem->sizes[0] ? sizes_phrase(problem).text : NULL, "channel-count",
                     (json_int_t)problem->channels, "samples",
                     problem->samples ? json_integer(problem->samples) : NULL, "shared-limit",
                     (json_int_t)problem->shared_limit);
}

static json_t *form_json(const sgm_kernel_form *form)
{
    return json_pack("{so ss? si sI so ss}", "options", problem_json(form->options), "size_is",
                     form->sizes_are, "group_size", form->group_size, "shared_bytes",
                     (json_int_t)form->shared_bytes, "operations_a_byte",
                     json_number(form->operations_a_byte), "bound", bound_name(form));
}

/* With the figures of its most usual form. */
static json_t *kernel_json(const sgm_kernel_info *info)
{
    json_t *types = json_array();
    json_t *forms = json_array();
    for (int i = 0; i < info->type_count; i++)
        json_array_append_new(types, json_string(sgm_type_name(info->types[i])));
    for (int i = 0; i < info->form_count; i++)
        json_array_append_new(forms, form_json(info->forms[i]));
    const sgm_kernel_form *usual = info->forms[0];
    return json_pack("{ss ss so si sI ss so}", "name", info->name, "summary", info->summary,
                     "types", types, "group_size", usual->group_size, "shared_bytes",
                     (json_int_t)usual->shared_bytes, "bound", bound_name(usual), "forms", forms);
}

typedef struct listing {
    const char *only; /* NULL for every kernel */
    json_t *list;     /* NULL for text */
    int count;
} listing;

static void add_kernel(void *user, const sgm_kernel_info *info)
{
    listing *all = user;
    if (all->only && strcmp(all->only, info->name) != 0)
        return;
    if (all->list) {
        json_array_append_new(all->list, kernel_json(info));
    } else {
        fputs(all->count > 0 ? "\n" : "", stdout);
        print_kernel(info);
    }
    all->count++;
}

static outcome list_kernels(const char *only, bool json)
{
    listing all = {.only = only, .list = json ? json_array() : NULL};
    if (json && !all.list)
        return fail("out of memory");
    outcome result = check(sgm_kernel_list(add_kernel, &all));
    if (result == DONE && all.count == 0)
        result = misuse("'%s' is not a kernel; 'sigmill kernels' lists them", only);
    if (result == DONE && json)
        return print_json(all.list);
    json_decref(all.list);
    return result;
}

static json_t *source_json(const char *name, const char *target, const sgm_kernel_source *source)
{
    json_t *buffers = json_array();
    json_t *arguments = json_array();
    for (int i = 0; i < source->buffer_count; i++) {
        const sgm_kernel_buffer *buffer = &source->buffers[i];
        json_array_append_new(buffers,
                              json_pack("{ss sI sb}", "contents", buffer->contents, "bytes",
                                        (json_int_t)buffer->bytes, "by_value", buffer->by_value));
    }
    for (int i = 0; i < source->argument_words; i++)
        json_array_append_new(arguments, json_integer(source->arguments[i]));
    return json_pack("{ss ss ss so sI so so si ss}", "name", name, "target", target, "entry",
                     source->entry, "form", form_json(source->form), "groups",
                     (json_int_t)source->groups, "buffers", buffers, "arguments", arguments,
                     "launches", source->launches, "source", source->text);
}

static outcome read_sizes(const char *text, int64_t sizes[SGM_KERNEL_SIZES])
{
    const char *next = text;
    for (int i = 0; i < SGM_KERNEL_SIZES; i++) {
        char *end = NULL;
        sizes[i] = strtoll(next, &end, 10);
        if (sizes[i] > 0 && *end == '\0')
            return DONE;
        if (sizes[i] <= 0 || *end != 'x')
            break;
        next = end + 1;
    }
    return misuse("--size is '%s'; it must be up to three whole numbers above 0, like 129 or 8x4x2",
                  text);
}

static sgm_layout layout_named(const char *name)
{
    return name && strcmp(name, "interleaved") == 0 ? SGM_INTERLEAVED : SGM_PLANAR;
}

static outcome print_source(const settings *asked, const sgm_kernel_source *source)
{
    if (asked->json)
        return print_json(source_json(asked->operands[0], asked->target, source));
    if (source->spirv && isatty(STDOUT_FILENO))
        return misuse("SPIR-V is binary; send it to a file, as with '> kernel.spv'");
    if (source->spirv)
        fwrite(source->spirv, sizeof *source->spirv, source->spirv_words, stdout);
    else
        fputs(source->text, stdout);
    return DONE;
}

static outcome export_kernel(const settings *asked)
{
    sgm_kernel_options problem = SGM_KERNEL_DEFAULTS;
    problem.operation = asked->operation;
    problem.candidate = asked->candidate;
    problem.type = asked->type;
    problem.output_type = asked->dtype.type;
    problem.layout = layout_named(asked->layout);
    problem.output_layout = layout_named(asked->output_layout);
    problem.channels = asked->channel_count;
    problem.samples = asked->samples;
    problem.shared_limit = asked->shared_limit;
    if (asked->sizes)
        TRY(read_sizes(asked->sizes, problem.sizes));
    sgm_kernel_source *source = NULL;
    TRY(check(sgm_kernel_export(asked->operands[0], asked->target, &problem, &source)));
    const outcome result = print_source(asked, source);
    sgm_kernel_source_free(source);
    return result;
}

static bool specialises(const settings *asked)
{
    return asked->operation || asked->candidate || asked->type || asked->dtype.type ||
           asked->layout || asked->output_layout || asked->sizes || asked->channel_count ||
           asked->samples || asked->shared_limit;
}

static outcome run(const settings *asked)
{
    if (asked->operand_count > 1)
        return misuse("kernels does not expect '%s'; name one kernel", asked->operands[1]);
    if (!asked->target && !specialises(asked))
        return list_kernels(asked->operand_count ? asked->operands[0] : NULL, asked->json);
    if (!asked->target || asked->operand_count == 0)
        return misuse("a source needs a kernel and a language; write 'sigmill kernels NAME "
                      "--target cuda'");
    return export_kernel(asked);
}

const command kernels_command = {
    .name = "kernels",
    .usage = "[NAME]",
    .summary = "list the GPU kernels, or print one's source",
    .details =
        "Lists each kernel's element types, and for several of its specialisations the group "
        "size, the shared memory and what bounds it. With a name and --target, prints source "
        "that stands alone, under a comment on how to launch it. It needs no GPU.",
    .example = "sigmill kernels fir_tiled --target metal --size 129 --layout interleaved",
    .takes_more = true,
    .options = {options},
    .run = run,
};
