#include "synth/probe.h"

#include "shell/draft.h"

#include "shell/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Each of 32 converters takes 12 AP channels in turn, and then an LF channel. */
enum {
    CONVERTERS = 32,
    SLOTS = 12,
    AP_GAIN = 500,
    SYNC_BIT = 1 << 6
};

/* 10 bits span 1.2 V. */
static const double microvolts_a_count = 0.6e6 / 512 / AP_GAIN;

/* Interference in the band of spikes, in cycles a sample and microvolts. */
static const struct {
    double frequency, amplitude;
} tones[] = {{0.0371, 14}, {0.0913, 10}, {0.1429, 7}};

static int slot_of(int64_t channel)
{
    return (int)(channel / 2 % SLOTS);
}

double probe_skew(int64_t channel)
{
    return slot_of(channel) / (SLOTS + 1.0);
}

outcome describe_probe(sgm_signal *signal)
{
    const int64_t last = sgm_signal_channels(signal) - 1;
    sgm_channel sync = SGM_CHANNEL_DEFAULTS;
    sync.name = "SY0";
    sync.kind = SGM_CHANNEL_DIGITAL;
    for (int64_t i = 0; i < last; i++) {
        const phrase name = phrase_of("AP%" PRId64, i);
        sgm_channel site = SGM_CHANNEL_DEFAULTS;
        site.name = name.text;
        site.unit = "uV";
        site.gain = microvolts_a_count;
        TRY(check(sgm_signal_set_channel(signal, i, &site)));
    }
    return check(sgm_signal_set_channel(signal, last, &sync));
}

static void add_tables(draft *meta)
{
    add_formatted(meta, "~imroTbl=(0,%d)", PROBE_SITES);
    for (int i = 0; i < PROBE_SITES; i++)
        add_formatted(meta, "(%d 0 0 %d 250 1)", i, AP_GAIN);
    add_formatted(meta, "\n~muxTbl=(%d,%d)", CONVERTERS, SLOTS);
    for (int slot = 0; slot < SLOTS; slot++)
        for (int i = 0; i < CONVERTERS; i++)
            add_formatted(meta, "%s%d%s", i == 0 ? "(" : " ", i / 2 * 2 * SLOTS + 2 * slot + i % 2,
                          i == CONVERTERS - 1 ? ")" : "");
    add_formatted(meta, "\n~snsChanMap=(%d,%d,1)", PROBE_SITES, PROBE_SITES);
    for (int i = 0; i < PROBE_SITES; i++)
        add_formatted(meta, "(AP%d;%d:%d)", i, i, i);
    add_formatted(meta, "(SY0;768:768)\n~snsGeomMap=(PRB_1_4_0480_1,1,0,70)");
    for (int i = 0; i < PROBE_SITES; i++)
        add_formatted(meta, "(0:%d:%d:1)", (i / 2 % 2 ? 11 : 27) + i % 2 * 32, i / 2 * 20);
    add_text(meta, "\n");
}

outcome print_probe_meta(double rate, char **text)
{
    static const char keys[] = "acqApLfSy=384,384,1\n"
                               "appVersion=20230815\n"
                               "fileCreateTime=2000-01-01T00:00:00\n"
                               "fileName=synth_g0_t0.imec0.ap.bin\n"
                               "firstSample=0\n"
                               "imAiRangeMax=0.6\n"
                               "imAiRangeMin=-0.6\n"
                               "imAnyChanFullBand=false\n"
                               "imChan0apGain=500\n"
                               "imChan0lfGain=250\n"
                               "imDatPrb_dock=1\n"
                               "imDatPrb_pn=PRB_1_4_0480_1\n"
                               "imDatPrb_port=1\n"
                               "imDatPrb_slot=2\n"
                               "imDatPrb_sn=0\n"
                               "imDatPrb_type=0\n"
                               "imMaxInt=512\n"
                               "imStdby=\n"
                               "nSavedChans=385\n"
                               "snsApLfSy=384,0,1\n"
                               "snsSaveChanSubset=0:383,768\n"
                               "syncSourcePeriod=1\n"
                               "typeImEnabled=1\n"
                               "typeNiEnabled=0\n"
                               "typeThis=imec\n"
                               "userNotes=made up by sigmill synth\n";
    draft meta = {0};
    add_formatted(&meta, "%simSampRate=%.17g\n", keys, rate);
    add_tables(&meta);
    *text = take_text(&meta);
    return *text ? DONE : fail("out of memory for the .meta");
}

void add_probe_signals(float *samples, int64_t channels, double rate, int64_t first, int64_t count)
{
    double late[COUNT_OF(tones)][SLOTS][2];
    for (int k = 0; k < COUNT_OF(tones); k++)
        for (int64_t slot = 0; slot < SLOTS; slot++) {
            const double angle = 2 * M_PI * tones[k].frequency * probe_skew(2 * slot);
            late[k][slot][0] = tones[k].amplitude * cos(angle);
            late[k][slot][1] = tones[k].amplitude * sin(angle);
        }
    for (int64_t t = first; t < first + count; t++, samples += channels) {
        float shared[2 * SLOTS] = {0};
        for (int k = 0; k < COUNT_OF(tones); k++) {
            const double cycles = tones[k].frequency * (double)t;
            const double angle = 2 * M_PI * (cycles - floor(cycles));
            const double sine = sin(angle);
            const double cosine = cos(angle);
            for (int i = 0; i < 2 * SLOTS; i++)
                shared[i] += (float)(sine * late[k][i / 2][0] + cosine * late[k][i / 2][1]);
        }
        for (int64_t start = 0; start < channels; start += COUNT_OF(shared))
            for (int i = 0; i < COUNT_OF(shared) && start + i < channels; i++)
                samples[start + i] += shared[i];
        samples[channels - 1] = fmod((double)t / rate, 1) < 0.5 ? 0 : SYNC_BIT;
    }
}
