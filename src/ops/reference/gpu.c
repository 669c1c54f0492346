/* The reference candidates of a GPU. */
#include "ops/reference/reference.h"

#include "base/memory.h"

#define SINGLE_THREADS 256

/* The longest list that select.fragment sorts. */
#define MOST_REGISTERS 64

/* The search takes time in proportion to the square of this. */
#define MOST_LISTS 32

/* Interleaved channels that neighbouring threads read, so that they use whole 32-byte sectors. */
#define LEAST_INTERLEAVED_LISTS 8

/* A group's samples. Two such groups fill a multiprocessor's registers, so that one can load while
 * the other sorts. */
#define GROUP_SAMPLES 12288
#define LEAST_INSTANTS 4
#define MOST_INSTANTS 128
#define BANKS 32

/* The entries of all lists, which fit the least binding that a device may have. */
#define MOST_SLOTS (24 * SGM_MIB)

typedef struct reference_args {
    sgm_kernel_view x, y;
    uint32_t sets, copied_at, copied, interleaved, zero;
} reference_args;

typedef struct tiling {
    sgm_kernel kernel;
    int64_t sets, instants; /* of a group */
    int64_t lists, each;    /* of a set, and their entries; none if it counts in memory */
} tiling;

/* A variant is the length of the lists, or one of these. */
enum {
    DIRECT,
    REGISTERS,
};

static const sgm_reference *reference_of(const sgm_solver *solver)
{
    return solver->problem->parameters;
}

static bool is_interleaved(const sgm_solver *solver)
{
    return solver->problem->layouts[0] == SGM_INTERLEAVED;
}

static tiling single_tiling(const sgm_solver *solver)
{
    const sgm_reference *reference = reference_of(solver);
    const int64_t most = reference->most_members;
    const int64_t each =
        solver->candidate->variant == DIRECT ? 0 : sgm_round_up(most, most <= 24 ? 4 : 8);
    const int64_t sets = !reference->rings ? 1 : is_interleaved(solver) ? 32 : 8;
    return (tiling){
        .kernel = {.name = "reference_single",
                   .text = sgm_reference_single_kernel,
                   .precision = solver->problem->shape.operands[0].type,
                   .threads = SINGLE_THREADS,
                   .defines = {{"MEDIAN", reference->median}, {"EACH", each}, {"SETS", sets}}},
        .sets = sets,
        .instants = SINGLE_THREADS / sets,
        .lists = 1,
        .each = each,
    };
}

static int64_t list_count(const sgm_solver *solver)
{
    const int64_t lists =
        sgm_divide_up(reference_of(solver)->most_members, solver->candidate->variant);
    return is_interleaved(solver) ? sgm_max(lists, LEAST_INTERLEAVED_LISTS) : lists;
}

static tiling lists_tiling_of(const sgm_solver *solver, int64_t instants)
{
    const sgm_reference *reference = reference_of(solver);
    const sgm_type type = solver->problem->shape.operands[0].type;
    const int64_t lists = list_count(solver);
    const int64_t each = sgm_round_up(sgm_divide_up(reference->most_members, lists), 4);
    /* The threads that store at once then hit different banks. */
    const int64_t skew = is_interleaved(solver) ? sgm_divide_up(BANKS, lists) : instants % BANKS;
    const int64_t length = (reference->median ? each + 1 : 1) * instants;
    const int64_t pitch = sgm_round_up(length - skew, BANKS) + skew;
    return (tiling){
        .kernel = {.name = "reference_lists",
                   .text = sgm_reference_lists_kernel,
                   .precision = type,
                   .threads = (int)(lists * instants),
                   .shared_bytes = (instants + lists * pitch) * (int64_t)sgm_type_size(type),
                   .defines = {{"MEDIAN", reference->median},
                               {"LISTS", lists},
                               {"EACH", each},
                               {"KEEP", !reference->rings},
                               {"PITCH", pitch}}},
        .sets = 1,
        .instants = instants,
        .lists = lists,
        .each = each,
    };
}

static tiling lists_tiling(const sgm_solver *solver)
{
    const int64_t wanted = GROUP_SAMPLES / (list_count(solver) * solver->candidate->variant);
    int64_t instants = MOST_INSTANTS;
    tiling tiles = lists_tiling_of(solver, instants);
    while (instants > LEAST_INSTANTS &&
           (instants > wanted || sgm_kernel_misfit(solver->device, &tiles.kernel))) {
        instants /= 2;
        tiles = lists_tiling_of(solver, instants);
    }
    return tiles;
}

static tiling tiling_of(const sgm_solver *solver)
{
    return solver->candidate->variant <= REGISTERS ? single_tiling(solver) : lists_tiling(solver);
}

static const char *declines(const sgm_solver *solver)
{
    const sgm_reference *reference = reference_of(solver);
    const int variant = solver->candidate->variant;
    if (variant == REGISTERS && !reference->median)
        return "a mean needs no sorting";
    if (variant == REGISTERS && reference->most_members > MOST_REGISTERS)
        return "a reference has more channels than a thread can sort";
    if (variant > REGISTERS && reference->most_members <= variant / 2)
        return "a reference has too few channels to share among threads";
    if (variant > REGISTERS && list_count(solver) > MOST_LISTS)
        return "a reference has more channels than its lists hold";
    const tiling tiles = tiling_of(solver);
    if (reference->sets * tiles.lists * tiles.each > MOST_SLOTS)
        return "its references are too many for lists as long as the longest";
    return sgm_kernel_misfit(solver->device, &tiles.kernel);
}

/* Longer lists take longer to sort and less to search, and float64 has not the registers for them.
 * Only a group of threads for several rings finds their channels in its cache. */
static double estimate(const sgm_solver *solver)
{
    const sgm_reference *reference = reference_of(solver);
    const int variant = solver->candidate->variant;
    if (variant == DIRECT)
        return reference->rings && !reference->median ? 0.5 : 10;
    if (variant == REGISTERS)
        return reference->rings ? 0.5 : 3;
    const bool is_double = solver->problem->shape.operands[0].type == SGM_F64;
    return variant == (is_double || !reference->median ? 32 : 48) ? 1 : 2;
}

/* The members are dealt out to the lists in turn. */
static void deal_members(const sgm_reference *reference, const tiling *tiles, uint32_t *slots)
{
    for (int64_t index = 0; index < reference->sets; index++) {
        const sgm_reference_set set = sgm_reference_set_at(reference, index);
        for (int64_t list = 0; list < tiles->lists; list++) {
            for (int64_t j = 0; j < tiles->each; j++) {
                const int64_t member = list + j * tiles->lists;
                const int64_t repeated = list < set.members ? list : 0;
                *slots++ =
                    reference->table[set.members_at + (member < set.members ? member : repeated)];
            }
        }
    }
}

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_reference *reference = reference_of(solver);
    SGM_TRY(sgm_table_fill_words(&solver->tables[0], solver->device, reference->table,
                                 reference->words));
    const tiling tiles = tiling_of(solver);
    const int64_t count = reference->sets * tiles.lists * tiles.each;
    if (count == 0)
        return SGM_OK;
    uint32_t *slots = sgm_allocate(count, sizeof *slots);
    if (!slots)
        return SGM_ERROR_MEMORY;
    deal_members(reference, &tiles, slots);
    const sgm_status status =
        sgm_table_fill_words(&solver->tables[1], solver->device, slots, count);
    free(slots);
    return status;
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_reference *reference = reference_of(solver);
    const tiling tiles = tiling_of(solver);
    reference_args args = {
        .sets = (uint32_t)reference->sets,
        .copied_at = (uint32_t)reference->copied_at,
        .copied = (uint32_t)reference->copied,
        .interleaved = is_interleaved(solver),
    };
    sgm_launch launch = {
        .groups = sgm_divide_up(reference->sets, tiles.sets) *
                  sgm_divide_up(piece->operands[1].samples, tiles.instants),
        .args = &args,
        .args_size = sizeof args,
    };
    args.x = sgm_bind_view(&piece->operands[0], &launch.bindings[0]);
    args.y = sgm_bind_view(&piece->operands[1], &launch.bindings[1]);
    launch.bindings[2] = sgm_bind_buffer(solver->tables[0].buffer);
    if (tiles.each > 0)
        launch.bindings[3] = sgm_bind_buffer(solver->tables[1].buffer);
    return sgm_kernel_launch(queue, &tiles.kernel, &launch);
}

const sgm_candidate *const sgm_reference_gpu_candidates[] = {
    &(const sgm_candidate){"direct", DIRECT, declines, estimate, prepare, run},
    &(const sgm_candidate){"registers", REGISTERS, declines, estimate, prepare, run},
    &(const sgm_candidate){"lists-32", 32, declines, estimate, prepare, run},
    &(const sgm_candidate){"lists-48", 48, declines, estimate, prepare, run},
    &(const sgm_candidate){"lists-64", MOST_REGISTERS, declines, estimate, prepare, run},
    NULL,
};
