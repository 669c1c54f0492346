#include "catalogue/heading.h"

#include "base/memory.h"
#include "base/printing.h"

#include <stdio.h>

#define WORDS_A_LINE 8

static void write_problem(FILE *out, const sgm_kernel_form *form)
{
    const sgm_kernel_options *problem = form->options;
    fprintf(out, " * It is specialised for %s of %s", problem->operation,
            sgm_type_name(problem->type));
    if (form->sizes_are)
        fprintf(out, "; %s: ", form->sizes_are);
    for (int i = 0; i < SGM_KERNEL_SIZES && problem->sizes[i]; i++)
        fprintf(out, "%s%" PRId64, i ? " x " : "", problem->sizes[i]);
    if (problem->candidate)
        fprintf(out, "; candidate: %s", problem->candidate);
    fprintf(out, ".\n * That takes %.3g operations a byte, so %s bounds it on a middling GPU.\n",
            form->operations_a_byte, form->bound_by_arithmetic ? "arithmetic" : "memory");
}

static void write_slots(FILE *out, const sgm_kernel_source *source)
{
    for (int slot = 0; slot < source->buffer_count; slot++) {
        const sgm_kernel_buffer *buffer = &source->buffers[slot];
        fprintf(out, " *   slot %d: %" PRId64 " bytes%s: %s\n", slot, buffer->bytes,
                buffer->by_value ? ", passed by value" : "", buffer->contents);
    }
    fprintf(out, " *   slot %d: the struct that ARGS names below, as %d words of 32 bits:",
            source->buffer_count, source->argument_words);
    for (int i = 0; i < source->argument_words; i++)
        fprintf(out, "%s %" PRIu32 "%s", i % WORDS_A_LINE ? "" : "\n *          ",
                source->arguments[i], i + 1 < source->argument_words ? "," : "\n");
}

static void write_all(FILE *out, const char *name, const sgm_target *target,
                      const sgm_kernel_source *source)
{
    fprintf(out, "/* %s, from Sigmill %s (MIT licence), in %s.\n *\n", name, SGM_VERSION,
            target->language);
    write_problem(out, source->form);
    fprintf(out,
            " *\n * Launch %s as %" PRId64 " groups of %d threads, with %" PRId64
            " bytes of shared memory each.\n",
            source->entry, source->groups, source->form->group_size, source->form->shared_bytes);
    write_slots(out, source);
    fprintf(out, "%s *\n", target->launching);
    if (source->launches > 1)
        fprintf(out, " * This is only one of %d launches that the problem takes.\n",
                source->launches);
    fputs(" * The groups and the words are for these shapes; export it again to get those of "
          "others.\n"
          " * Buffers must start at multiples of 16 bytes. */\n\n",
          out);
}

sgm_status sgm_heading_write(const char *name, const sgm_target *target,
                             const sgm_kernel_source *source, char **heading)
{
    size_t size = 0;
    *heading = NULL;
    FILE *out = sgm_open_text(heading, &size);
    if (out) {
        write_all(out, name, target, source);
        if (sgm_close_text(out) && *heading)
            return SGM_OK;
    }
    free(*heading);
    *heading = NULL;
    return sgm_fail(SGM_ERROR_MEMORY, "there is no memory for a kernel's heading");
}
