/* The CPU's methods, and what they prepare for a recipe. */
#include "base/memory.h"
#include "transform/candidates.h"
#include "transform/cpu/cpu.h"

#include <string.h>

/* A block of more points would not even stay in the second cache. */
#define LONGEST_IN_LANES 2048

/* The first cache of most processors, and what a block of lanes loses if it has too few ways. */
#define WAY_BYTES 4096
#define CACHE_WAYS 8
#define CROWDED_PENALTY 1.7

/* float32 sums of this many powers keep their accuracy, and are few enough to share out. */
#define FRAMES_A_SUM 64

static sgm_halving halving_of(const sgm_recipe *recipe)
{
    if (recipe->length % 2)
        return SGM_WHOLE;
    if (recipe->extension == SGM_EXTEND_HERMITIAN)
        return SGM_HALVED_SINK;
    const bool half = recipe->source == SGM_FORM_REAL && recipe->extension == SGM_EXTEND_ZEROS &&
                      recipe->outputs <= recipe->length / 2 + 1;
    return half ? SGM_HALVED_SOURCE : SGM_WHOLE;
}

static int64_t complex_length(const sgm_recipe *recipe)
{
    return halving_of(recipe) == SGM_WHOLE ? recipe->length : recipe->length / 2;
}

static const char *declines_lanes(const sgm_method *method, const sgm_device *device,
                                  const sgm_recipe *recipe)
{
    (void)method, (void)device;
    if (complex_length(recipe) > LONGEST_IN_LANES)
        return "the transform is too long";
    return sgm_is_smooth(recipe->length) ? NULL : "the length has a large prime factor";
}

/* Whether the frames of a group crowd into one set of the first cache, and overflow it. */
static bool crowds_cache(const sgm_device *device, const sgm_recipe *recipe)
{
    const int64_t parts = recipe->source == SGM_FORM_COMPLEX ? 2 : 1;
    const int64_t bytes = parts * recipe->inputs * (int64_t)sgm_type_size(recipe->precision);
    return recipe->hop == 0 && recipe->source_layout == SGM_PLANAR && bytes % WAY_BYTES == 0 &&
           sgm_column_kernels_for(device->index, recipe->precision)->lanes > CACHE_WAYS;
}

static double estimate(const sgm_method *method, const sgm_device *device, const sgm_recipe *recipe)
{
    const int64_t frames = sgm_max(sgm_max(recipe->rows, recipe->frames), 1);
    const double cost = sgm_dft_cost((sgm_dft_kind)method->variant, complex_length(recipe), frames,
                                     device->index, recipe->precision);
    const bool is_crowded = method->variant == SGM_DFT_LANES && crowds_cache(device, recipe);
    return is_crowded ? CROWDED_PENALTY * cost : cost;
}

static sgm_status make_window(sgm_cpu_transform *made, const sgm_recipe *recipe)
{
    const int64_t parts = recipe->source == SGM_FORM_COMPLEX ? 2 : 1;
    made->window = sgm_allocate_samples(parts * recipe->inputs, sgm_type_size(recipe->precision));
    if (!made->window)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0; i < parts * recipe->inputs; i++)
        sgm_set_real(made->window, recipe->precision, i, recipe->window[i / parts]);
    return SGM_OK;
}

static sgm_status make_twiddles(sgm_cpu_transform *made, const sgm_recipe *recipe)
{
    const int64_t count = recipe->length / 2 + 1;
    made->twiddles = sgm_allocate(2 * count + made->dft.lanes, sgm_type_size(recipe->precision));
    if (!made->twiddles)
        return SGM_ERROR_MEMORY;
    sgm_roots roots;
    const sgm_status status = sgm_roots_init(&roots, recipe->length);
    for (int64_t k = 0; status == SGM_OK && k < count - 1; k++)
        sgm_set_number(made->twiddles, recipe->precision, k, count, sgm_roots_at(&roots, k));
    /* Exactly, so that the last bin is real. */
    sgm_set_real(made->twiddles, recipe->precision, count - 1, -1);
    sgm_roots_release(&roots);
    return status;
}

static sgm_status make_places(sgm_cpu_transform *made)
{
    const int64_t half = made->dft.length;
    made->places = sgm_allocate(sgm_round_up(half + 1, made->dft.lanes), sizeof *made->places);
    if (!made->places)
        return SGM_ERROR_MEMORY;
    memcpy(made->places, made->dft.grid.down.places, (size_t)half * sizeof *made->places);
    made->places[half] = (int32_t)half;
    return SGM_OK;
}

static sgm_status create(const sgm_method *method, sgm_device *device, const sgm_recipe *recipe,
                         sgm_transform **transform)
{
    sgm_cpu_transform *made = sgm_allocate(1, sizeof *made);
    if (!made)
        return SGM_ERROR_MEMORY;
    *transform = &made->base;
    made->base = (sgm_transform){method, *recipe, FRAMES_A_SUM};
    made->base.recipe.window = NULL;
    made->isa = device->index;
    made->tapering = sgm_taper_kernels_for(device->index, recipe->precision);
    made->kernels = sgm_bin_kernels_for(device->index, recipe->precision);
    made->strands = sgm_strand_kernels_for(device->index, recipe->precision);
    made->halving = halving_of(recipe);
    made->cost = estimate(method, device, recipe);
    SGM_TRY(sgm_dft_init(&made->dft, (sgm_dft_kind)method->variant, complex_length(recipe),
                         device->index, recipe->precision));
    if (recipe->hop > 0)
        SGM_TRY(make_window(made, recipe));
    if (made->dft.kind == SGM_DFT_LANES && made->halving == SGM_HALVED_SOURCE)
        SGM_TRY(make_places(made));
    return made->halving == SGM_WHOLE ? SGM_OK : make_twiddles(made, recipe);
}

static void free_transform(sgm_transform *transform)
{
    sgm_cpu_transform *made = (sgm_cpu_transform *)transform;
    sgm_dft_release(&made->dft);
    free(made->window);
    free(made->twiddles);
    free(made->places);
    free(made);
}

static const sgm_method grid = {
    SGM_DFT_GRID, NULL, estimate, create, sgm_cpu_grid_run, free_transform,
};
static const sgm_method lanes = {
    SGM_DFT_LANES, declines_lanes, estimate, create, sgm_cpu_lanes_run, free_transform,
};

static const sgm_method_candidate grid_candidate = SGM_METHOD_CANDIDATE("grid", &grid);
static const sgm_method_candidate lanes_candidate = SGM_METHOD_CANDIDATE("lanes", &lanes);

const sgm_candidate *const sgm_transform_cpu_candidates[] = {
    &grid_candidate.candidate,
    &lanes_candidate.candidate,
    NULL,
};
