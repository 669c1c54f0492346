/* What the stages that multiply the channels by a matrix share.
 *
 * Such a stage calls sgm_stage_become_matrix() in `configure` and sgm_stage_prepare_matrix() in
 * `prepare`, by when a fitted one knows its weights, and has sgm_stage_run_matrix() as its `run`.
 * These use the stage's `mixing` and `plan`, and leave its `parameters` and `methods` to it. */
#ifndef SGM_PIPELINE_STAGES_MATRIX_H
#define SGM_PIPELINE_STAGES_MATRIX_H

#include "pipeline/channels.h"
#include "pipeline/parser.h"

/* The matrix has a column for each mixed channel. The other channels pass through unchanged. */
typedef struct sgm_matrix_shape {
    /* For each input channel, and never true of a digital one. NULL mixes the main channels. */
    const bool *mixed;
    /* With no prefix the matrix is square, and the mixed channels keep their places and
     * descriptions. With one, `rows` new channels, named by it and their number from 0, take their
     * place at the front, and the others follow. */
    const char *prefix;
    int64_t rows;
    /* Of the results; NULL keeps the unit. Files choose a new scale for a new unit. */
    const char *unit;
} sgm_matrix_shape;

struct sgm_mixing {
    int64_t rows, columns; /* of the matrix */
    int64_t input_count;   /* all of the stage's input channels */
    bool in_place;         /* row r is the output channel channels[r], rather than r */
    int64_t channels[];    /* the input channel of each column, rising; then the other ones */
};

/* Sets the stage's `mixing` and `output`, and its `operations` to those of a dense matrix. */
sgm_status sgm_stage_become_matrix(sgm_stage *stage, const sgm_matrix_shape *shape);

/* Of a square matrix's results, as the shape's `unit` does. */
sgm_status sgm_stage_change_unit(sgm_stage *stage, const char *unit);

/* `weights` is row-major [rows, columns] of the stage's `mixing`, and is only read here. Zeros cost
 * nothing, and let no NaN cross. */
sgm_status sgm_stage_prepare_matrix(sgm_stage *stage, const sgm_setting *setting,
                                    const double *weights);

/* The sparse rows of a stage that knows its weights in `configure`. */
typedef struct sgm_sparse_rows {
    int64_t *starts, *columns;
    double weights[];
} sgm_sparse_rows;

/* After sgm_stage_become_matrix(): gives the stage all its methods, and as its parameters zeroed
 * rows with room for `count` weights. */
sgm_status sgm_stage_make_rows(sgm_stage *stage, int64_t count, sgm_sparse_rows **rows);

/* Runs any plan that treats all instants alike. It takes a complex signal too, if the stage says
 * `takes_complex`. */
sgm_status sgm_stage_run_matrix(const sgm_stage *stage, const sgm_step *step);

#endif
