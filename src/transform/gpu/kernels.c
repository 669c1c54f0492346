/* The kernel of each trip of a route, and the layout of its table. */
#include "transform/candidates.h"
#include "transform/gpu/route.h"

/* As fft.kernel numbers them. */
enum {
    BLOCKS = SGM_FORM_POWER_SUM + 1
};
enum {
    NO_WEIGHTS,
    WINDOW,
    COMPLEX_WEIGHTS
};
enum {
    KEEPS_ALL,
    KEEPS_HALF_SPECTRUM,
    KEEPS_SOME
};

/* What a trip does beside transforming. Between two trips that is nothing. */
typedef struct hooks {
    int source, extension, weights, detrend;
    bool framed, pads;
    int sink, keeps;
    bool chirps;
} hooks;

static void hook_source(const sgm_route *route, hooks *own)
{
    const sgm_recipe *recipe = &route->recipe;
    own->source = route->paired ? BLOCKS : (int)recipe->source;
    own->extension = recipe->extension;
    own->framed = recipe->hop > 0;
    own->detrend = recipe->detrend;
    own->pads = sgm_route_inputs(route) < route->length;
    if (route->chirps)
        own->weights = COMPLEX_WEIGHTS;
    else if (own->framed && !route->filters)
        own->weights = WINDOW;
}

static void hook_sink(const sgm_route *route, hooks *own)
{
    const sgm_recipe *recipe = &route->recipe;
    const bool is_power = recipe->sink == SGM_FORM_POWER || recipe->sink == SGM_FORM_POWER_SUM;
    if (route->filters)
        own->sink = BLOCKS;
    else
        own->sink = is_power && route->frames_a_sum == 1 ? SGM_FORM_POWER : (int)recipe->sink;
    own->chirps = route->chirps && !is_power; /* a chirp's magnitude is 1 */
    if (recipe->outputs < route->length)
        own->keeps = recipe->outputs <= route->length / 2 + 1 ? KEEPS_HALF_SPECTRUM : KEEPS_SOME;
}

static sgm_kernel kernel_of(const sgm_route *route, const sgm_trip *trip, const hooks *own)
{
    const sgm_schedule *schedule = &trip->schedule;
    const sgm_type precision = route->recipe.precision;
    return (sgm_kernel){
        .name = "fft",
        .text = sgm_fft_kernel,
        .precision = precision,
        .threads = schedule->lanes * schedule->slots,
        .shared_bytes = schedule->lanes * schedule->pitch * 2 * (int64_t)sgm_type_size(precision),
        .defines = {{"RADIX_0", schedule->radices[0]},
                    {"RADIX_1", schedule->radices[1]},
                    {"RADIX_2", schedule->radices[2]},
                    {"RADIX_3", schedule->radices[3]},
                    {"EACH", schedule->each},
                    {"LANES", schedule->lanes},
                    {"PITCH", schedule->pitch},
                    {"LOADS_ACROSS", trip->loads.across},
                    {"STORES_ACROSS", trip->stores.across},
                    {"ROWS_FIRST", route->rows_first},
                    {"IS_PART", route->sides > 1},
                    {"SOURCE", own->source},
                    {"SINK", own->sink},
                    {"FRAMED", own->framed},
                    {"DETREND", own->detrend},
                    {"PADS", own->pads},
                    {"EXTENSION", own->extension},
                    {"WEIGHTS", own->weights},
                    {"TURNS", trip->turns},
                    {"CONVOLVES", trip->convolves},
                    {"CHIRPS", own->chirps},
                    {"KEEPS", own->keeps}},
    };
}

static sgm_table_places places_of(const sgm_route *route, const sgm_trip *trip, const hooks *own)
{
    const sgm_schedule *schedule = &trip->schedule;
    const int radix = sgm_turned_radix(trip);
    const int64_t turns = (schedule->length / radix + radix) * trip->source.period;
    sgm_table_places places = {.turns = schedule->length * (trip->convolves ? 2 : 1)};
    places.weights = places.turns + (trip->turns == SGM_TURNS_NONE ? 0 : turns);
    places.spectrum = places.weights + (own->weights == NO_WEIGHTS ? 0 : sgm_route_inputs(route));
    places.chirp = places.spectrum + (trip->convolves ? route->length : 0);
    places.end = places.chirp + (own->chirps ? route->recipe.outputs : 0);
    return places;
}

void sgm_route_specialise(sgm_route *route)
{
    for (int i = 0; i < route->trip_count; i++) {
        sgm_trip *trip = &route->trips[i];
        hooks own = {.source = SGM_FORM_COMPLEX, .sink = SGM_FORM_COMPLEX};
        if (i == 0)
            hook_source(route, &own);
        if (i == route->trip_count - 1)
            hook_sink(route, &own);
        trip->kernel = kernel_of(route, trip, &own);
        trip->places = places_of(route, trip, &own);
    }
}
