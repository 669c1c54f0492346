/* Choosing a route. */
#include "transform/gpu/route.h"

#include <math.h>

/* The longest side of a box is at most this many times a cube's or a square's. */
#define LOPSIDED 4.0

/* Two trips do for shorter frames, even with the least shared memory. */
#define LEAST_FOR_THREE_TRIPS (1 << 17)

/* They also do while a group has room for this many lines of a square, and so reads long runs. */
#define ROOMY_LANES 16

/* A sum has as many frames as still leave a GPU this many lines, and at most that many frames. */
#define LINES_THAT_FILL 8192
#define MOST_FRAMES_A_SUM 32

/* In instructions a thread: finding its line, and summing a frame with the other threads. */
#define THREAD_COST 130.0
#define DETREND_COST 150.0

/* Threads that hold more values than this are fewer, and hide less of their waiting. */
#define FEW_VALUES 20
#define MANY_VALUES_COST 1.05

typedef struct search {
    const sgm_device *device;
    sgm_style style;
    sgm_route blank, best;
} search;

static bool convolves(const sgm_route *route)
{
    return route->filters || route->chirps;
}

static bool is_interleaved(const sgm_recipe *recipe, sgm_layout layout)
{
    return layout == SGM_INTERLEAVED && recipe->rows > 1;
}

static sgm_access access_to(const sgm_route *route, sgm_form form, sgm_layout layout,
                            const sgm_lines *lines, int64_t values)
{
    const int bytes = (int)sgm_type_size(route->recipe.precision);
    const bool is_whole = form == SGM_FORM_COMPLEX || form == SGM_FORM_SPLIT || route->paired;
    return (sgm_access){
        .across =
            lines->stride > 1 || (route->rows_first && is_interleaved(&route->recipe, layout)),
        .bytes = form == SGM_FORM_COMPLEX ? 2 * bytes : bytes,
        .share = (is_whole ? 1 : 0.5) * (double)values / (double)route->length,
    };
}

/* Between trips, values lie in scratch, whose rows are interleaved if they come first. */
static void describe_accesses(sgm_route *route, int index)
{
    const sgm_recipe *recipe = &route->recipe;
    sgm_trip *trip = &route->trips[index];
    trip->loads = access_to(route, SGM_FORM_COMPLEX, SGM_INTERLEAVED, &trip->source, route->length);
    trip->stores = access_to(route, SGM_FORM_COMPLEX, SGM_INTERLEAVED, &trip->sink, route->length);
    if (index == 0)
        trip->loads =
            access_to(route, recipe->source, recipe->source_layout, &trip->source,
                      recipe->hop > 0 ? sgm_min(recipe->hop, recipe->inputs) : recipe->inputs);
    if (index == route->trip_count - 1)
        trip->stores = access_to(route, recipe->sink, recipe->sink_layout, &trip->sink,
                                 recipe->outputs / route->frames_a_sum);
}

static void schedule_trip(const search *from, sgm_route *route, int index, int64_t length)
{
    const sgm_recipe *recipe = &route->recipe;
    sgm_trip *trip = &route->trips[index];
    const bool detrends = index == 0 && recipe->detrend != SGM_DETREND_NONE;
    describe_accesses(route, index);
    const sgm_demands demands = {
        .limits = &from->device->limits,
        .precision = recipe->precision,
        .each = from->style.each,
        .convolves = trip->convolves,
        .thread_cost = THREAD_COST + (detrends ? DETREND_COST : 0),
        .source = trip->loads,
        .sink = trip->stores,
    };
    trip->schedule = sgm_schedule_for(length, &demands);
    route->cost += trip->schedule.cost * (double)route->length *
                   (trip->schedule.each > FEW_VALUES ? MANY_VALUES_COST : 1);
}

static void lay_lines(sgm_route *route, const int64_t *sides)
{
    const int last = route->sides - 1;
    int64_t stride = route->length;
    for (int side = 0; side <= last; side++) {
        stride /= sides[side];
        const sgm_lines lines = {(uint32_t)stride, 1, (uint32_t)(stride * sides[side]),
                                 (uint32_t)stride};
        route->trips[side] = (sgm_trip){.source = lines, .sink = lines};
        if (side < last && convolves(route)) {
            route->trips[2 * last - side] = route->trips[side];
            route->trips[2 * last - side].turns = SGM_TURNS_BEFORE;
        }
        route->trips[side].turns = side < last ? SGM_TURNS_AFTER : SGM_TURNS_NONE;
    }
    sgm_trip *innermost = &route->trips[last];
    innermost->convolves = convolves(route);
    if (last > 0 && !innermost->convolves) {
        /* The first side's index is the lowest digit of a bin's number. */
        const uint32_t count = (uint32_t)(route->length / sides[last]);
        innermost->source = (sgm_lines){(uint32_t)sides[0], (uint32_t)(route->length / sides[0]),
                                        (uint32_t)sides[last], 1};
        innermost->sink = (sgm_lines){count, 1, 0, count};
    }
}

static bool can_be_bound(const sgm_route *route, const sgm_device *device)
{
    const int64_t limit = sgm_binding_limit(device, sgm_complex_type(route->recipe.precision));
    bool can = route->length <= limit;
    for (int i = 0; i < route->trip_count; i++)
        can &= route->trips[i].places.end <= limit;
    return can;
}

static void try_box(search *from, int count, const int64_t *sides)
{
    sgm_route route = from->blank;
    const sgm_recipe *recipe = &route.recipe;
    route.sides = count;
    route.trip_count = convolves(&route) ? 2 * count - 1 : count;
    route.rows_first = is_interleaved(recipe, recipe->source_layout) ||
                       (count == 1 && is_interleaved(recipe, recipe->sink_layout));
    if (count > 1 && !route.filters)
        route.frames_a_sum = 1;
    route.paired = route.filters || (route.frames_a_sum > 1 && recipe->source == SGM_FORM_REAL);
    lay_lines(&route, sides);
    for (int i = 0; i < route.trip_count && route.cost < from->best.cost; i++)
        schedule_trip(from, &route, i, sides[i < count ? i : route.trip_count - 1 - i]);
    if (route.cost >= from->best.cost)
        return;
    sgm_route_specialise(&route);
    if (can_be_bound(&route, from->device))
        from->best = route;
}

static void try_two_sides(search *from, int64_t length)
{
    const int64_t most = sgm_min((int64_t)(LOPSIDED * sqrt((double)length)), SGM_MAX_LINE);
    for (int64_t first = 2; first <= most && first < length; first++)
        if (length % first == 0 && length / first <= most)
            try_box(from, 2, (const int64_t[]){first, length / first});
}

static void try_three_sides(search *from, int64_t length)
{
    const int64_t most = (int64_t)(LOPSIDED * cbrt((double)length));
    for (int64_t first = 2; first <= most; first++) {
        const int64_t rest = length / first;
        for (int64_t second = 2; length % first == 0 && second <= most && second < rest; second++)
            if (rest % second == 0 && rest / second <= most)
                try_box(from, 3, (const int64_t[]){first, second, rest / second});
    }
}

static void try_length(search *from, int64_t length)
{
    from->blank.length = length;
    if (!from->style.forbids_one_trip)
        try_box(from, 1, &length);
    try_two_sides(from, length);
    const double value_bytes = 2 * (double)sgm_type_size(from->blank.recipe.precision);
    const bool is_cramped = sqrt((double)length) * ROOMY_LANES * value_bytes >
                            (double)from->device->limits.shared_bytes;
    if (length >= LEAST_FOR_THREE_TRIPS && (is_cramped || from->best.cost == INFINITY))
        try_three_sides(from, length);
}

static bool has_small_factors(int64_t length)
{
    for (int factor = 2; factor <= SGM_MAX_RADIX; factor++)
        while (length % factor == 0)
            length /= factor;
    return length == 1;
}

/* The lengths that are tried are a radix times a power of two. */
static void try_chirps(search *from)
{
    const int64_t least = 2 * from->blank.recipe.length - 1;
    const int64_t most = (int64_t)1 << sgm_log2_up(least);
    const int64_t step = sgm_max(most / SGM_MAX_RADIX, 1);
    from->blank.chirps = true;
    for (int64_t length = sgm_round_up(least, step); length <= most; length += step)
        try_length(from, length);
}

static int64_t frames_a_sum(const sgm_recipe *recipe)
{
    if (recipe->sink != SGM_FORM_POWER_SUM || recipe->hop == 0)
        return 1;
    const double lines = (double)recipe->rows * (double)recipe->frames / LINES_THAT_FILL;
    return 2 * (int64_t)fmin(fmax(lines, 2), MOST_FRAMES_A_SUM / 2.0);
}

static search search_for(const sgm_device *device, const sgm_recipe *recipe, sgm_style style)
{
    return (search){
        .device = device,
        .style = style,
        .blank = {.recipe = *recipe, .frames_a_sum = frames_a_sum(recipe)},
        .best = {.cost = INFINITY},
    };
}

sgm_route sgm_route_for(const sgm_device *device, const sgm_recipe *recipe, sgm_style style)
{
    search from = search_for(device, recipe, style);
    if (has_small_factors(recipe->length))
        try_length(&from, recipe->length);
    if (from.best.cost == INFINITY)
        try_chirps(&from);
    return from.best;
}

sgm_route sgm_filter_route_for(const sgm_device *device, const sgm_recipe *recipe, sgm_style style)
{
    search from = search_for(device, recipe, style);
    from.blank.filters = true;
    try_length(&from, recipe->length);
    return from.best;
}
