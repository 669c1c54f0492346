/* Every way to factor a line and share it out is priced by a rough model, and the cheapest wins. */
#include "transform/gpu/schedule.h"

#include <math.h>

/* A GPU can do about this many instructions while it reads and writes a complex value. */
#define MEMORY_COST 110.0

/* Of passing a value through shared memory, with its twiddle. */
#define EXCHANGE_COST 14.0

/* How much of the lesser of the memory's and the arithmetic's time the other fails to hide. It
 * grows with the tile, since a multiprocessor then holds fewer groups that can take turns. */
#define UNHIDDEN 0.25
#define TILE_THAT_HIDES_NOTHING (256.0 * SGM_KIB)

/* Large butterflies take registers and instruction cache, beyond their arithmetic. */
#define COST_A_LEG 0.15

#define WARP 32
#define BANKS 16 /* as complex values see them */
#define MOST_LANES 128
#define MOST_EACH 36

/* A group's registers, and those that a thread needs beside its values. */
#define REGISTERS 65536
#define SPARE_REGISTERS 28

/* A multiprocessor holds only so many groups, however small. */
#define FEWEST_THREADS 64

static int64_t value_bytes(const sgm_demands *demands)
{
    return 2 * (int64_t)sgm_type_size(demands->precision);
}

static double butterfly_cost(int radix)
{
    double cost = COST_A_LEG * radix;
    for (int factor = 2; factor <= radix; factor++)
        for (; radix % factor == 0; radix /= factor)
            cost += factor == 2 ? 2.5 : factor + 3;
    return cost;
}

/* The values that a thread holds in a pass. */
static int held(const sgm_schedule *schedule, int pass)
{
    const int radix = schedule->radices[pass];
    return radix * (int)sgm_divide_up(schedule->length / radix, schedule->slots);
}

static double arithmetic_cost(const sgm_schedule *schedule, const sgm_demands *demands)
{
    double cost = 0;
    for (int pass = 0; pass < schedule->passes; pass++)
        cost += held(schedule, pass) *
                (butterfly_cost(schedule->radices[pass]) + (pass > 0 ? EXCHANGE_COST : 0));
    cost = cost * (demands->convolves ? 2 : 1) + demands->thread_cost;
    const int64_t threads = sgm_round_up((int64_t)schedule->lanes * schedule->slots, WARP);
    return cost * (double)threads / (double)(schedule->lanes * schedule->length);
}

/* How much longer than a plain copy it takes to move memory in runs of adjacent bytes. Runs along
 * a line are soon followed by their neighbours, so the caches make up for most of it. */
static double access_share(const sgm_schedule *schedule, sgm_access access)
{
    if (!access.across)
        return access.share * (1 + 4.0 / (schedule->slots * access.bytes));
    const double run = schedule->lanes * access.bytes;
    return access.share * (run < 32 ? 36 / run : run < 64 ? 1.2 : run < 128 ? 1.05 : 1);
}

static double cost_of(const sgm_schedule *schedule, const sgm_demands *demands)
{
    const double memory =
        MEMORY_COST / 2 *
        (access_share(schedule, demands->source) + access_share(schedule, demands->sink));
    const double arithmetic = arithmetic_cost(schedule, demands);
    const int64_t tile_bytes = schedule->lanes * schedule->length * value_bytes(demands);
    const int threads = schedule->lanes * schedule->slots;
    const double too_many = fmax(0, (double)(schedule->each - demands->each) / demands->each);
    const double too_few = fmax(0, (double)(FEWEST_THREADS - threads) / FEWEST_THREADS);
    const double unhidden = UNHIDDEN + (double)tile_bytes / TILE_THAT_HIDES_NOTHING;
    return (fmax(memory, arithmetic) + unhidden * fmin(memory, arithmetic)) *
           (1 + 0.15 * too_many + 0.2 * too_few);
}

/* The room for a line, with the gaps of passes.fragment, if its passes go in this direction. */
static int64_t room_of(const sgm_schedule *schedule, bool backwards)
{
    int64_t room = schedule->length;
    int64_t before = 1;
    for (int i = 0; i < schedule->passes - 1; i++) {
        const int64_t after = before * schedule->radices[backwards ? schedule->passes - 1 - i : i];
        const int64_t gap = before == 1 ? 1 - after % 2 : (before + (BANKS - 1) * after) % BANKS;
        room = sgm_max(room, schedule->length / after * (after + gap));
        before = after;
    }
    return room;
}

/* Lines begin so many banks apart that neighbouring threads of different lanes do not meet. */
static int64_t pitch_of(const sgm_schedule *schedule, const sgm_demands *demands)
{
    const int64_t room = sgm_max(room_of(schedule, false), room_of(schedule, demands->convolves));
    if (schedule->lanes == 1)
        return room;
    const bool across = demands->source.across || demands->sink.across;
    const int64_t apart = across ? sgm_divide_up(BANKS, schedule->lanes) : schedule->slots;
    return room + (apart + (BANKS - 1) * room) % BANKS;
}

static bool fits(const sgm_schedule *schedule, const sgm_demands *demands)
{
    const int64_t threads = (int64_t)schedule->lanes * schedule->slots;
    const int64_t registers = schedule->each * value_bytes(demands) / 4 + SPARE_REGISTERS;
    return threads <= demands->limits->group_threads && threads * registers <= REGISTERS &&
           schedule->lanes * schedule->pitch * value_bytes(demands) <=
               demands->limits->shared_bytes;
}

static void try_lanes(sgm_schedule schedule, const sgm_demands *demands, sgm_schedule *best)
{
    for (int pass = 0; pass < schedule.passes; pass++)
        schedule.each = (int)sgm_max(schedule.each, held(&schedule, pass));
    if (schedule.each > MOST_EACH)
        return;
    for (schedule.lanes = 1; schedule.lanes <= MOST_LANES; schedule.lanes *= 2) {
        schedule.pitch = pitch_of(&schedule, demands);
        if (!fits(&schedule, demands))
            return;
        schedule.cost = cost_of(&schedule, demands);
        if (schedule.cost < best->cost)
            *best = schedule;
    }
}

/* The threads are as many as some pass keeps busy with a few butterflies each. */
static void try_slots(sgm_schedule schedule, const sgm_demands *demands, sgm_schedule *best)
{
    for (int pass = 0; pass < schedule.passes; pass++) {
        const int radix = schedule.radices[pass];
        if (pass > 0 && radix == schedule.radices[pass - 1])
            continue;
        for (int count = 1; count <= 4 && count * radix <= MOST_EACH; count++) {
            schedule.slots = (int)sgm_divide_up(schedule.length / radix, count);
            try_lanes(schedule, demands, best);
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each pass */
static void try_radices(sgm_schedule schedule, int64_t rest, const sgm_demands *demands,
                        sgm_schedule *best)
{
    if (rest == 1) {
        schedule.passes = (int)sgm_max(schedule.passes, 1);
        try_slots(schedule, demands, best);
        return;
    }
    if (schedule.passes == SGM_MAX_PASSES)
        return;
    const int pass = schedule.passes++;
    for (int radix = pass > 0 ? schedule.radices[pass - 1] : SGM_MAX_RADIX; radix > 1; radix--) {
        schedule.radices[pass] = radix;
        if (rest % radix == 0)
            try_radices(schedule, rest / radix, demands, best);
    }
}

sgm_schedule sgm_schedule_for(int64_t length, const sgm_demands *demands)
{
    const sgm_schedule none = {.length = length, .radices = {1, 1, 1, 1}, .cost = INFINITY};
    sgm_schedule best = none;
    if (length <= SGM_MAX_LINE)
        try_radices(none, length, demands, &best);
    return best;
}
