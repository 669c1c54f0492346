#include "synth/scene.h"

#include "shell/report.h"
#include "synth/probe.h"
#include "synth/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Channels are made four at a time, in the vectors that every 64-bit processor has. */
enum {
    LANES = 4
};
typedef float floats __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef int32_t integers __attribute__((vector_size(4 * LANES)));

/* What all channels pick up, each with its own weight. */
enum {
    HUM,
    RHYTHM,
    FIELD,
    DRIFT,
    SWAY,
    SOURCES
};

/* Noise of a channel's own, in microvolts: white, and two low-passed copies that tilt it. */
static const float white_level = 7;
enum {
    COLOURS = 2
};
static const double colour_levels[COLOURS] = {5, 8};
static const double colour_corners[COLOURS] = {900, 40}; /* Hz */

typedef struct channel_group {
    words random[2];
    floats colours[COLOURS];
    floats offset;
    floats weights[SOURCES];
} channel_group;

/* Low-passed noise of deviation 1: next = keep * last + feed * white. */
typedef struct smoother {
    double keep;
    double feed;
} smoother;

/* A point that turns on the unit circle. In float64 it stays there for 10^12 samples. */
typedef struct oscillator {
    double x, y;
    double cosine, sine; /* of a step */
} oscillator;

struct scene {
    int64_t channels;
    double rate;
    bool by_probe;
    int64_t position;
    uint64_t random;
    oscillator hum, rhythm, drift, sway;
    float third_harmonic;
    smoother field_smoother;
    double field;
    float keep[COLOURS];
    float feed[COLOURS];
    channel_group *groups;
    unit *units;
    int64_t unit_count;
};

static smoother make_smoother(double corner, double rate)
{
    const double keep = exp(-2 * M_PI * corner / rate);
    return (smoother){keep, sqrt(1 - keep * keep)};
}

/* It is silent at a frequency that the rate cannot carry. */
static oscillator make_oscillator(double frequency, double rate, uint64_t *random)
{
    const double phase = random_between(random, 0, 2 * M_PI);
    const double step = 2 * M_PI * frequency / rate;
    if (frequency == 0 || frequency >= rate / 2)
        return (oscillator){0};
    return (oscillator){cos(phase), sin(phase), cos(step), sin(step)};
}

static float turn(oscillator *wave)
{
    const double x = wave->x * wave->cosine - wave->y * wave->sine;
    wave->y = wave->x * wave->sine + wave->y * wave->cosine;
    wave->x = x;
    return (float)x;
}

static void set_up_channel(channel_group *group, int lane, int64_t channel, uint64_t *random)
{
    /* Fields change smoothly along the probe; what the electrode itself adds does not. */
    const double depth = (double)channel / 24;
    group->random[0][lane] = (uint32_t)random_bits(random) | 1;
    group->random[1][lane] = (uint32_t)random_bits(random);
    group->offset[lane] = (float)(40 * random_bell(random));
    group->weights[HUM][lane] = (float)random_between(random, 6, 14);
    group->weights[RHYTHM][lane] = (float)(28 * cos(depth));
    group->weights[FIELD][lane] = (float)(16 + 8 * sin(0.7 * depth));
    group->weights[DRIFT][lane] = (float)(35 * random_bell(random));
    group->weights[SWAY][lane] = (float)(15 * random_bell(random));
}

static void set_up_sources(scene *source, double rate, double mains)
{
    source->hum = make_oscillator(mains, rate, &source->random);
    source->third_harmonic = 3 * mains < rate / 2 ? 0.25F : 0;
    source->rhythm = make_oscillator(7.3, rate, &source->random);
    source->drift = make_oscillator(0.031, rate, &source->random);
    source->sway = make_oscillator(0.23, rate, &source->random);
    source->field_smoother = make_smoother(4, rate);
    for (int i = 0; i < COLOURS; i++) {
        const smoother colour = make_smoother(colour_corners[i], rate);
        source->keep[i] = (float)colour.keep;
        source->feed[i] = (float)(colour.feed * colour_levels[i]);
    }
}

scene *create_scene(int64_t channels, double rate, double mains, uint64_t seed)
{
    const int64_t groups = (channels + LANES - 1) / LANES;
    scene *source = allocate(1, sizeof *source);
    if (!source)
        return NULL;
    *source =
        (scene){.channels = channels, .rate = rate, .random = seed, .unit_count = 3 + channels / 3};
    source->groups = allocate(groups, sizeof *source->groups);
    source->units = source->groups ? allocate(source->unit_count, sizeof *source->units) : NULL;
    if (!source->units) {
        free_scene(source);
        return NULL;
    }
    set_up_sources(source, rate, mains);
    for (int64_t i = 0; i < groups * LANES; i++)
        set_up_channel(&source->groups[i / LANES], (int)(i % LANES), i, &source->random);
    for (int64_t i = 0; i < source->unit_count; i++)
        source->units[i] = make_unit(channels, rate, random_bits(&source->random));
    return source;
}

void free_scene(scene *source)
{
    if (source) {
        free(source->groups);
        free(source->units);
    }
    free(source);
}

/* The hum and the fields are so slow that their skew would be far below one count. */
void record_by_probe(scene *source)
{
    source->by_probe = true;
    for (unit *cell = source->units; cell < source->units + source->unit_count; cell++)
        for (int i = 0; i < cell->channels; i++)
            cell->skews[i] = probe_skew(cell->first_channel + i);
}

const unit *scene_units(const scene *source, int64_t *count)
{
    *count = source->unit_count;
    return source->units;
}

static void advance_sources(scene *source, float values[SOURCES])
{
    const float hum = turn(&source->hum);
    source->field = source->field_smoother.keep * source->field +
                    source->field_smoother.feed * random_bell(&source->random);
    values[HUM] = hum + source->third_harmonic * hum * (4 * hum * hum - 3);
    values[FIELD] = (float)source->field;
    values[SWAY] = turn(&source->sway);
    values[DRIFT] = turn(&source->drift);
    values[RHYTHM] = turn(&source->rhythm) * (0.7F + 0.3F * values[SWAY]);
}

/* Noise of deviation 1: the sum of the four bytes of a two-word xorshift generator. */
static floats white_noise(words state[2])
{
    const words mixed = state[0] ^ state[0] << 10;
    state[0] = state[1];
    state[1] ^= state[1] >> 10 ^ mixed ^ mixed >> 13;
    const words bits = state[0] + state[1];
    const words pairs = (bits & 0x00ff00ff) + (bits >> 8 & 0x00ff00ff);
    const integers sum = (integers)((pairs & 0xffff) + (pairs >> 16));
    return __builtin_convertvector(sum - 2 * 255, floats) * (1 / 147.8F);
}

static floats background(const scene *source, channel_group *group, const float values[SOURCES])
{
    const floats white = white_noise(group->random);
    floats sum = group->offset + white_level * white;
    for (int i = 0; i < COLOURS; i++) {
        group->colours[i] = source->keep[i] * group->colours[i] + source->feed[i] * white;
        sum += group->colours[i];
    }
    for (int i = 0; i < SOURCES; i++)
        sum += values[i] * group->weights[i];
    return sum;
}

static void render_frame(scene *source, float *frame)
{
    float values[SOURCES];
    advance_sources(source, values);
    const int64_t whole = source->channels / LANES;
    for (int64_t i = 0; i < whole; i++) {
        const floats sum = background(source, &source->groups[i], values);
        memcpy(frame + i * LANES, &sum, sizeof sum);
    }
    if (whole * LANES < source->channels) {
        const floats sum = background(source, &source->groups[whole], values);
        for (int lane = 0; whole * LANES + lane < source->channels; lane++)
            frame[whole * LANES + lane] = sum[lane];
    }
}

void render_scene(scene *source, float *samples, int64_t count)
{
    for (int64_t t = 0; t < count; t++)
        render_frame(source, samples + t * source->channels);
    for (int64_t i = 0; i < source->unit_count; i++)
        add_spikes(&source->units[i], samples, source->channels, source->position, count);
    if (source->by_probe)
        add_probe_signals(samples, source->channels, source->rate, source->position, count);
    source->position += count;
}
