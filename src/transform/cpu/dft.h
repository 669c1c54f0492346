/* Forward complex transforms of any length, from one port to another. */
#ifndef SGM_TRANSFORM_CPU_DFT_H
#define SGM_TRANSFORM_CPU_DFT_H

#include "transform/cpu/grid.h"

typedef enum sgm_dft_kind {
    SGM_DFT_GRID,  /* one frame at a time; Bluestein's convolution, unless the length is smooth */
    SGM_DFT_LANES, /* a frame in each lane, for smooth lengths */
} sgm_dft_kind;

typedef struct sgm_dft {
    sgm_dft_kind kind;
    int64_t length;
    int64_t lanes;
    sgm_grid grid; /* for a frame in each lane, just its kernels and the columns down */
    void *chirp;   /* Bluestein's real parts, then its imaginary parts; or NULL */
} sgm_dft;

/* About the cycles that one of so many frames takes. */
double sgm_dft_cost(sgm_dft_kind kind, int64_t length, int64_t frames, int isa, sgm_type precision);

/* Release it even if this fails. */
sgm_status sgm_dft_init(sgm_dft *dft, sgm_dft_kind kind, int64_t length, int isa,
                        sgm_type precision);
void sgm_dft_release(sgm_dft *dft);

/* As sgm_grid_for_tiles(). A block of lanes has room for one more point. */
sgm_status sgm_dft_for_tiles(const sgm_dft *dft, sgm_queue *queue, sgm_tiling tiling,
                             sgm_tile_function function, void *context, sgm_pool **pool);

/* Takes no more frames than there are lanes. Each one's sink may overlap its source. */
void sgm_dft_run(const sgm_dft *dft, const sgm_port *source, const sgm_port *sink, int64_t frames,
                 const sgm_workspace *workspace);

#endif
