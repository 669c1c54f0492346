/* The distance between a channel's peaks. SciPy goes through them from the highest down. The same
 * ones stay if we climb from the earliest to a peak with no higher rival, keep that, and drop its
 * rivals. That needs no sorting, and looks no further ahead than the climb goes. */
#include "base/memory.h"
#include "device/tiles.h"
#include "ops/peaks/rows.h"

#include <string.h>

/* A climb of more peaks than this that could not end waits until there are twice as many. */
#define LONG_CLIMB 1024

/* What sgm_for_tiles() counts a peak as. */
#define COST_A_PEAK 200

typedef enum verdict {
    UNDECIDED,
    KEPT,
    DROPPED,
} verdict;

typedef struct contest {
    const double *rows;
    int64_t count, width;
    double distance;
    uint8_t *verdicts;
    int64_t *path;
} contest;

static double sample_of(const contest *own, int64_t i)
{
    return own->rows[i * own->width + SGM_PEAK_SAMPLE];
}

static double height_of(const contest *own, int64_t i)
{
    return sgm_peak_height(own->rows + i * own->width);
}

/* Past a peak that is decided, all that are within the distance have been dropped. */
static bool is_rival(const contest *own, int64_t i, int64_t other)
{
    return other >= 0 && other < own->count && own->verdicts[other] == UNDECIDED &&
           fabs(sample_of(own, other) - sample_of(own, i)) < own->distance;
}

/* The nearest rival that beats a peak, or else that peak. */
static int64_t higher_rival(const contest *own, int64_t i)
{
    const double height = height_of(own, i);
    bool right = true;
    bool left = true;
    for (int64_t step = 1; left || right; step++) {
        right = right && is_rival(own, i, i + step);
        if (right && height_of(own, i + step) >= height)
            return i + step;
        left = left && is_rival(own, i, i - step);
        if (left && height_of(own, i - step) > height)
            return i - step;
    }
    return i;
}

static void keep(const contest *own, int64_t i)
{
    own->verdicts[i] = KEPT;
    for (int64_t step = -1; step <= 1; step += 2)
        for (int64_t other = i + step; is_rival(own, i, other); other += step)
            own->verdicts[other] = DROPPED;
}

/* Decides a peak, unless that depends on peaks from `unseen` on. */
static bool decide(const contest *own, int64_t first, double unseen)
{
    own->path[0] = first;
    for (int64_t depth = 1; depth > 0;) {
        const int64_t i = own->path[depth - 1];
        if (own->verdicts[i] != UNDECIDED) {
            depth--;
            continue;
        }
        const int64_t higher = higher_rival(own, i);
        if (higher != i)
            own->path[depth++] = higher;
        else if (unseen - sample_of(own, i) >= own->distance)
            keep(own, i);
        else
            return false;
    }
    return true;
}

/* The earliest place for a peak that is not in the list yet. */
static int64_t first_unseen(const sgm_track *track, int64_t scanned)
{
    const bool is_open = track->plateau.is_open && scanned < SGM_MAX_POSITION;
    return is_open ? (track->plateau.first + scanned) / 2 : scanned;
}

static void hold_contest(const contest *own, sgm_track *track, int64_t scanned)
{
    const double unseen = (double)first_unseen(track, scanned);
    int64_t decided = 0;
    while (decided < own->count && decide(own, decided, unseen))
        decided++;
    const int64_t first = track->spaced;
    const int64_t measured = track->measured - first;
    track->list.count = first;
    for (int64_t i = 0; i < own->count; i++) {
        if (own->verdicts[i] == DROPPED) {
            track->measured -= i < measured;
            continue;
        }
        memmove(track->list.values + track->list.count++ * own->width, own->rows + i * own->width,
                (size_t)own->width * sizeof(double));
        track->spaced += i < decided;
    }
    const int64_t waiting = track->list.count - track->spaced;
    track->patience = waiting > LONG_CLIMB ? 2 * waiting : 0;
}

typedef struct spacing {
    sgm_finder *finder;
    sgm_track *tracks;
    int64_t scanned;
} spacing;

static void space_track(const spacing *job, sgm_track *track)
{
    const sgm_search *search = job->finder->search;
    const int64_t count = track->list.count - track->spaced;
    if (search->options.distance == 1 || count == 0) {
        track->spaced = track->list.count;
        return;
    }
    const double *rows = track->list.values + track->spaced * search->width;
    const double last = rows[(count - 1) * search->width + SGM_PEAK_SAMPLE];
    const bool has_gap = job->scanned - (int64_t)last >= 2 * search->options.distance;
    if (count < track->patience && !has_gap)
        return;
    const contest own = {
        .rows = rows,
        .count = count,
        .width = search->width,
        .distance = (double)search->options.distance,
        .verdicts = sgm_allocate(count, sizeof *own.verdicts),
        .path = sgm_allocate_samples(count, sizeof *own.path),
    };
    if (own.verdicts && own.path)
        hold_contest(&own, track, job->scanned);
    else
        job->finder->is_out_of_memory = true;
    free(own.verdicts);
    free(own.path);
}

static void space_tracks(void *context, sgm_range rows, sgm_range samples, void *scratch)
{
    (void)samples, (void)scratch;
    const spacing *job = context;
    for (int64_t i = rows.begin; i < rows.end; i++)
        space_track(job, &job->tracks[i]);
}

sgm_status sgm_finder_space(sgm_finder *finder, sgm_range channels, int64_t scanned)
{
    spacing job = {finder, finder->tracks + channels.begin, scanned};
    sgm_tiling tiling = {.rows = sgm_range_size(channels), .samples = 1};
    for (int64_t i = 0; i < tiling.rows; i++) {
        const sgm_track *track = &job.tracks[i];
        tiling.cost +=
            COST_A_PEAK * (double)(track->list.count - track->spaced) / (double)tiling.rows;
    }
    SGM_TRY(sgm_for_tiles(finder->queue, &tiling, space_tracks, &job));
    return sgm_finder_status(finder);
}

int64_t sgm_finder_certain_in(const sgm_finder *finder, int64_t channel, int64_t scanned)
{
    const sgm_track *track = &finder->tracks[channel];
    if (track->spaced == track->list.count)
        return first_unseen(track, scanned);
    return (int64_t)track->list.values[track->spaced * finder->search->width + SGM_PEAK_SAMPLE];
}

int64_t sgm_finder_certain(const sgm_finder *finder, int64_t scanned)
{
    int64_t certain = scanned;
    for (int64_t i = 0; i < finder->search->channels; i++)
        certain = sgm_min(certain, sgm_finder_certain_in(finder, i, scanned));
    return certain;
}
