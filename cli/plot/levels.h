/* Where each channel's values lie, which decides the scale that it is drawn at. */
#ifndef CLI_LEVELS_H
#define CLI_LEVELS_H

#include "plot/traces.h"

typedef struct extent {
    double low, high;
} extent;

/* Of the finite values; all 0 for a channel that has none. */
typedef struct level {
    extent range;
    double centre; /* the median */
    double usual;  /* how far from the centre all but rare peaks stay */
    double peak;   /* how far the furthest value is */
    bool is_apart; /* too unlike the others, in size, unit or kind, to share their scale */
} level;

typedef struct levels {
    level *channels;
    double usual;     /* of a typical channel; more than 0 */
    double peak;      /* the greatest among the channels that are not apart */
    const char *unit; /* of those channels */
    int64_t apart;    /* how many are */
} levels;

/* Free `found->channels`, also after a failure. */
outcome measure_levels(const traces *plot, levels *found);

/* The least and greatest value in part `index` of `parts` even ones; NaN if it has none. */
extent part_extent(const traces *plot, int64_t channel, int64_t index, int64_t parts);

double mid_range(const level *own);
double half_range(const level *own);

/* (value - centre) / reach, without overflow. */
double relative(double value, double centre, double reach);

/* A distance from `centre` that can be divided by and labelled: `reach`, unless that is next to
 * nothing, as for a constant signal. */
double usable_reach(double centre, double reach);

#endif
