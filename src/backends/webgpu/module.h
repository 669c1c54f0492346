/* Reading and editing a kernel's SPIR-V module. */
#ifndef SGM_WEBGPU_MODULE_H
#define SGM_WEBGPU_MODULE_H

#include "device/kernel.h"

/* A kernel's arrays, and its arguments. */
#define SGM_MAX_SLOTS (SGM_MAX_BINDINGS + 1)

typedef enum sgm_slot_use {
    SGM_SLOT_UNUSED, /* the optimiser drops an array that a specialisation never touches */
    SGM_SLOT_READ,
    SGM_SLOT_WRITTEN,
    SGM_SLOT_ARGS,
} sgm_slot_use;

/* WebGPU must be told these exactly. Fails if `code` is not a whole SPIR-V module. */
sgm_status sgm_spirv_slots(const sgm_blob *code, sgm_slot_use uses[SGM_MAX_SLOTS]);

/* Whether a whole module has a loop that asks to be unrolled. */
bool sgm_spirv_wants_unrolling(const sgm_blob *code);

/* Removes every `readonly` from a whole module, which shortens it. */
void sgm_spirv_make_writable(sgm_blob *code);

#endif
