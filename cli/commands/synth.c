#include "files/samples.h"
#include "shell/devices.h"
#include "shell/progress.h"
#include "sigmill/convert.h"
#include "synth/probe.h"
#include "synth/scene.h"
#include "synth/truth.h"

#include <math.h>
#include <stdlib.h>

/* Values made at once: for a planar file enough for long runs, else what the cache holds. */
enum {
    PLANAR_VALUES = 1 << 22,
    CACHED_VALUES = 1 << 17
};

/* The step of a common extracellular amplifier, in microvolts. */
static const double microvolts_a_count = 0.195;

static const command_option options[] = {
    {"channel-count", "N", "the number of channels (default 32, or 385 for a probe)",
     INTO(channel_count, OPTION_INTEGER), .least = 1, .most = SGM_MAX_CHANNELS},
    {"rate", "HZ", "the sample rate", INTO(rate, OPTION_POSITIVE), .fallback = "30000"},
    {"seconds", "S", "the length", INTO(seconds, OPTION_NUMBER), .fallback = "10"},
    {"seed", "N", "picks the recording; the same seed gives the same samples",
     INTO(seed, OPTION_INTEGER), .fallback = "1", .most = MAX_INTEGER},
    {"mains", "HZ", "the frequency of the hum, or 0 for none", INTO(mains, OPTION_NUMBER),
     .fallback = "50"},
    {"dead", "LIST", "channels that pick up nothing, as in 3,10-12",
     INTO(for_channels.dead, OPTION_TEXT)},
    {"noisy", "LIST", "channels with 100 microvolts of white noise",
     INTO(for_channels.noisy, OPTION_TEXT)},
    {"spikes", "FILE.csv", "also write each spike's channel, sample, time, amplitude and unit",
     INTO(for_channels.spikes, OPTION_TEXT)},
    {"chunk", "SAMPLES", "samples a channel made at once; sets speed and memory, not results",
     INTO(chunk, OPTION_INTEGER), .least = 1, .most = MAX_INTEGER},
    {"force", NULL, "replace the output if it exists", INTO(force, OPTION_FLAG)},
    {"quiet", NULL, "print only warnings and errors", INTO(quiet, OPTION_FLAG)},
    {0},
};

typedef struct synthesis {
    int64_t length;
    char *meta; /* if it is a probe's recording */
    sgm_signal *signal;
    sgm_writer *writer;
    scene *source;
    uint64_t seed;
    fault *faults;      /* of each channel */
    sgm_output *spikes; /* may be NULL */
    sgm_device *device;
    sgm_plan *encoder;
    sgm_array made;   /* a block in microvolts */
    sgm_array stored; /* that block as the file holds it */
    int64_t clipped;
} synthesis;

static bool is_probe(const settings *asked)
{
    return has_extension(asked->operands[0], ".ap.bin") ||
           has_extension(asked->operands[0], ".ap.meta");
}

/* The signal is that of a probe or an amplifier, whose counts raw and audio files then keep. */
static outcome describe(const settings *asked, synthesis *work)
{
    TRY(check(sgm_signal_create(SGM_I16, asked->channel_count, work->length, asked->rate,
                                &work->signal)));
    if (is_probe(asked)) {
        TRY(print_probe_meta(asked->rate, &work->meta));
        return describe_probe(work->signal);
    }
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.unit = "uV";
    channel.gain = microvolts_a_count;
    for (int64_t i = 0; i < asked->channel_count; i++)
        TRY(check(sgm_signal_set_channel(work->signal, i, &channel)));
    return DONE;
}

static outcome allocate_blocks(const settings *asked, synthesis *work)
{
    const int64_t channels = asked->channel_count;
    const sgm_type type = sgm_signal_type(sgm_writer_signal(work->writer));
    const bool planar = sgm_writer_layout(work->writer) == SGM_PLANAR;
    const int64_t usual = (planar ? PLANAR_VALUES : CACHED_VALUES) / channels;
    const int64_t wanted = asked->chunk > 0 ? asked->chunk : usual;
    const int64_t length = wanted < work->length ? wanted : work->length;
    work->made = sgm_interleaved(allocate(length, (size_t)channels * sizeof(float)), SGM_F32,
                                 channels, length);
    if (!work->made.data)
        return FAILED;
    void *stored = allocate(length, (size_t)channels * sgm_type_size(type));
    work->stored = (planar ? sgm_planar : sgm_interleaved)(stored, type, channels, length);
    return stored ? DONE : FAILED;
}

static outcome plan_encoder(synthesis *work)
{
    const sgm_signal *encoding = sgm_writer_signal(work->writer);
    const int64_t channels = sgm_signal_channels(encoding);
    TRY(open_device("cpu", 1, &work->device));
    double *gains = allocate(2 * channels, sizeof *gains);
    if (!gains)
        return FAILED;
    double *offsets = gains + channels;
    for (int64_t i = 0; i < channels; i++) {
        gains[i] = 1 / sgm_signal_channel(encoding, i)->gain;
        offsets[i] = -sgm_signal_channel(encoding, i)->offset * gains[i];
    }
    sgm_convert_options scaling = SGM_CONVERT_DEFAULTS;
    scaling.gains = gains;
    scaling.offsets = offsets;
    const sgm_status status =
        sgm_convert_plan(work->device, &work->made, &work->stored, &scaling, &work->encoder);
    free(gains);
    return check(status);
}

static outcome write_block(synthesis *work, int64_t first, int64_t count)
{
    const sgm_array made = sgm_slice(work->made, 1, 0, count);
    const sgm_array stored = sgm_slice(work->stored, 1, 0, count);
    int64_t counts[SGM_CONVERT_COUNTS] = {0};
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &made;
    call.outputs = &stored;
    call.counts = counts;
    render_scene(work->source, made.data, count);
    add_faults(work->faults, work->seed, made.data, made.size[0], first, count);
    TRY(check(sgm_submit(work->encoder, &call)));
    work->clipped += counts[SGM_CONVERT_CLIPPED];
    return check(sgm_writer_write(work->writer, &stored));
}

static outcome write_blocks(synthesis *work, progress *meter)
{
    const int64_t block = work->made.size[1];
    for (int64_t done = 0; done < work->length; done += block) {
        if (!update_progress(meter, (double)done / (double)work->length))
            return check(SGM_ERROR_CANCELLED);
        TRY(write_block(work, done, block < work->length - done ? block : work->length - done));
    }
    return finish_writer(work->writer);
}

/* The channels that are electrodes. */
static int64_t site_count(const settings *asked)
{
    return asked->channel_count - is_probe(asked);
}

static outcome choose_faults(const settings *asked, synthesis *work)
{
    work->faults = allocate(asked->channel_count, sizeof *work->faults);
    if (!work->faults)
        return FAILED;
    TRY(read_faults("--dead", asked->for_channels.dead, DEAD, site_count(asked), work->faults));
    return read_faults("--noisy", asked->for_channels.noisy, NOISY, site_count(asked),
                       work->faults);
}

static outcome list_spikes(const settings *asked, synthesis *work)
{
    TRY(check(sgm_output_open(asked->for_channels.spikes, NULL, asked->force, &work->spikes)));
    TRY(check(sgm_writer_add_output(work->writer, work->spikes)));
    const extent recording = {work->signal, site_count(asked), work->faults};
    int64_t count = 0;
    const unit *units = scene_units(work->source, &count);
    return write_spikes(units, count, &recording, work->spikes);
}

/* EDF's writer takes floats, and makes its integers itself. */
static sgm_type type_in_file(const char *path, const synthesis *work)
{
    if (has_extension(path, ".edf"))
        return SGM_I16;
    return has_extension(path, ".bdf") ? SGM_I24 : work->stored.type;
}

static outcome synthesise(const settings *asked, synthesis *work)
{
    const char *path = asked->operands[0];
    progress meter = start_progress(asked->seconds, asked->quiet);
    TRY(choose_faults(asked, work));
    TRY(describe(asked, work));
    if (!is_pipe(path))
        defer_interrupts();
    sgm_writer_options chosen = SGM_WRITER_DEFAULTS;
    chosen.metadata = work->meta;
    chosen.progress = update_last_pass;
    chosen.user = &meter;
    TRY(open_writer(asked, path, work->signal, work->length, chosen, &work->writer));
    TRY(allocate_blocks(asked, work));
    TRY(plan_encoder(work));
    work->source = create_scene(asked->channel_count, asked->rate, asked->mains, work->seed);
    if (!work->source)
        return FAILED;
    if (is_probe(asked))
        record_by_probe(work->source);
    if (asked->for_channels.spikes)
        TRY(list_spikes(asked, work));
    TRY(write_blocks(work, &meter));
    warn_of_losses(path, SGM_F32, work->clipped, 0);
    if (!asked->quiet)
        report("", "wrote %s: %s of %s (%s at %s), %s", output_name(path),
               count_phrase(asked->channel_count, "channel").text,
               count_phrase(work->length, "sample").text, sgm_type_name(type_in_file(path, work)),
               rate_phrase(asked->rate).text, speed_phrase(&meter).text);
    return DONE;
}

static outcome make_recording(const settings *asked)
{
    const double length = round(asked->seconds * asked->rate);
    if (length * (double)asked->channel_count > (double)MAX_INTEGER)
        return misuse("--seconds %g at --rate %g gives more than 2^53 values; ask for fewer",
                      asked->seconds, asked->rate);
    synthesis work = {.length = (int64_t)length, .seed = (uint64_t)asked->seed};
    const outcome result = synthesise(asked, &work);
    free(work.meta);
    free(work.faults);
    sgm_output_close(work.spikes);
    free(work.made.data);
    free(work.stored.data);
    sgm_plan_free(work.encoder);
    sgm_device_close(work.device);
    free_scene(work.source);
    sgm_writer_close(work.writer);
    sgm_signal_free(work.signal);
    return result;
}

static outcome run(const settings *given)
{
    settings asked = *given;
    TRY(check_destination(&asked, asked.operands[0]));
    const char *spikes = asked.for_channels.spikes;
    if (spikes && !has_extension(spikes, ".csv"))
        return misuse("--spikes %s: the spikes are a table; end its name in .csv", spikes);
    if (asked.channel_count == 0)
        asked.channel_count = is_probe(&asked) ? PROBE_SITES + 1 : 32;
    if (is_probe(&asked) && (asked.channel_count < 2 || asked.channel_count > PROBE_SITES + 1))
        return misuse("--channel-count is %d; a probe has 2 to %d, with its sync channel",
                      (int)asked.channel_count, PROBE_SITES + 1);
    return make_recording(&asked);
}

const command synth_command = {
    .name = "synth",
    .usage = "OUT",
    .summary = "make a lifelike recording of any size",
    .details = "Writes a made-up extracellular recording: spikes of several units on neighbouring "
               "channels, coloured noise, a field rhythm, drift and mains hum. A .npy file holds "
               "microvolts; raw and audio files hold int16, at 0.195 microvolts a count. A name "
               "that ends in .ap.bin gives the SpikeGLX pair of a Neuropixels 1.0 probe, with its "
               "skew and sync channel.",
    .example = "sigmill synth rec.imec0.ap.bin --seconds 60",
    .operands = 1,
    .options = {options, sample_options, pipe_options},
    .run = run,
};
