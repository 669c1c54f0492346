/* One FFT across the lanes of vectors. Its values are a grid, row after row. Each *band* of as many
 * columns as there are lanes is transformed, multiplied by twiddles and turned over into the
 * *middle*. Transforming the middle's bands then gives the bins in their order. However long the
 * transform is, it makes two trips to memory. */
#ifndef SGM_TRANSFORM_CPU_GRID_H
#define SGM_TRANSFORM_CPU_GRID_H

#include "base/pool.h"
#include "device/tiles.h"
#include "transform/cpu/columns.h"
#include "transform/cpu/port.h"

typedef struct sgm_grid sgm_grid;

/* What moves values into and out of blocks of points. */
typedef struct sgm_block_kernels {
    /* A band of a grid that is `width` wide. `places` are those of its rows in the block. */
    void (*read_band)(const sgm_port *port, int64_t width, int64_t height, int64_t band,
                      void *block);
    void (*write_band)(const sgm_port *port, int64_t width, int64_t height, int64_t band,
                       const void *block, const int32_t *places);
    void (*turn)(const sgm_grid *grid, int64_t band, const void *block, void *middle);
    void (*turn_back)(const sgm_grid *grid, int64_t band, const void *middle, void *block);
    /* Up to one frame for each lane. These ignore a port's factors. */
    void (*read_frames)(const sgm_port *port, int64_t frames, int64_t length, void *block);
    void (*write_frames)(const sgm_port *port, int64_t frames, const void *block,
                         const int32_t *places);
    /* Comes between streaming and another thread's reading. */
    void (*finish)(void);
} sgm_block_kernels;

SGM_PICK_KERNELS(sgm_block_kernels)

struct sgm_grid {
    const sgm_column_kernels *columns;
    const sgm_block_kernels *blocks;
    sgm_type precision;
    int64_t point_bytes;
    sgm_columns down, across; /* their lengths are the height and the width */
    int64_t bands, middle_bands;
    int64_t middle_stride; /* points from one of the middle's bands to the next */
    /* The twiddles of row lanes * g + i in band b are fine[b][i] * coarse[b][g], which are points.
     */
    void *fine, *coarse;
    void *spectrum; /* that it convolves with, laid out as a middle; may be NULL */
};

/* Scratch, and the threads that share one transform. Without a pool the caller works alone. */
typedef struct sgm_workspace {
    char *memory;
    sgm_pool *pool;
} sgm_workspace;

/* About the cycles that a transform of a smooth length takes. */
double sgm_grid_cost(int64_t length, int isa, sgm_type precision);

/* The same for a convolution. */
double sgm_grid_convolution_cost(int64_t length, int isa, sgm_type precision);

/* The length from `least` on that convolves fastest. */
int64_t sgm_grid_fast_length(int64_t least, int isa, sgm_type precision);

/* For a smooth length. Release it even if this fails. */
sgm_status sgm_grid_init(sgm_grid *grid, int64_t length, int isa, sgm_type precision);
void sgm_grid_release(sgm_grid *grid);

/* The bytes of a workspace's memory. */
int64_t sgm_grid_workspace_bytes(const sgm_grid *grid, int threads);

/* sgm_for_tiles(), with a workspace's memory after the scratch that is asked for. Long transforms
 * are taken in turn instead, and *pool is then set to the threads that share each one. */
sgm_status sgm_grid_for_tiles(const sgm_grid *grid, sgm_queue *queue, sgm_tiling tiling,
                              sgm_tile_function function, void *context, sgm_pool **pool);

/* The forward transform of the ports' first frame. The sink may overlap the source. This and what
 * follows may change the ports, since copying them would slow a short transform. */
void sgm_grid_transform(const sgm_grid *grid, sgm_port *source, sgm_port *sink,
                        const sgm_workspace *workspace);

/* Readies a grid of a fast length to convolve with these values. */
sgm_status sgm_grid_set_filter(sgm_grid *grid, sgm_port *filter);

/* The circular convolution, times the length. Three trips to memory make both transforms. */
void sgm_grid_convolve(const sgm_grid *grid, sgm_port *source, sgm_port *sink,
                       const sgm_workspace *workspace);

#endif
