#include "backends/webgpu/module.h"

#include "base/error.h"

#include <string.h>

/* From the SPIR-V specification. An instruction's first word holds its length and its opcode. */
#define MAGIC 0x07230203
#define HEADER_WORDS 5

enum {
    OP_TYPE_POINTER = 32,    /* result, storage class, pointee */
    OP_VARIABLE = 59,        /* type, result, storage class */
    OP_DECORATE = 71,        /* target, decoration, value */
    OP_MEMBER_DECORATE = 72, /* struct, member, decoration */
    OP_LOOP_MERGE = 246,     /* exit, continuation, control */
};

enum {
    BUFFER_BLOCK = 3,
    NON_WRITABLE = 24,
    BINDING = 33,
};

#define LOOP_UNROLL 1

/* Matches any operand. */
#define ANY UINT32_MAX

static uint32_t length_of(const uint32_t *instruction)
{
    return instruction[0] >> 16;
}

static bool is_whole(const sgm_blob *code)
{
    const uint32_t *words = code->data;
    const size_t count = code->size / 4;
    if (code->size % 4 != 0 || count < HEADER_WORDS || words[0] != MAGIC)
        return false;
    size_t at = HEADER_WORDS;
    while (at < count && length_of(words + at) > 0)
        at += length_of(words + at);
    return at == count;
}

/* An opcode, and the first `count` operands. */
typedef struct pattern {
    uint32_t opcode, count, operands[3];
} pattern;

static bool matches(const uint32_t *instruction, pattern wanted)
{
    if ((instruction[0] & 0xffff) != wanted.opcode || length_of(instruction) <= wanted.count)
        return false;
    for (uint32_t i = 0; i < wanted.count; i++)
        if (wanted.operands[i] != ANY && wanted.operands[i] != instruction[1 + i])
            return false;
    return true;
}

/* An operand of the first instruction that matches, or 0, which is no id. */
static uint32_t find(const sgm_blob *code, pattern wanted, int operand)
{
    const uint32_t *words = code->data;
    for (size_t at = HEADER_WORDS; at < code->size / 4; at += length_of(words + at))
        if (matches(words + at, wanted))
            return words[at + 1 + operand];
    return 0;
}

static sgm_slot_use use_of(const sgm_blob *code, uint32_t slot)
{
    const uint32_t variable = find(code, (pattern){OP_DECORATE, 3, {ANY, BINDING, slot}}, 0);
    if (!variable)
        return SGM_SLOT_UNUSED;
    const uint32_t pointer = find(code, (pattern){OP_VARIABLE, 2, {ANY, variable}}, 0);
    const uint32_t block = find(code, (pattern){OP_TYPE_POINTER, 3, {pointer, ANY, ANY}}, 2);
    if (!find(code, (pattern){OP_DECORATE, 2, {block, BUFFER_BLOCK}}, 0))
        return SGM_SLOT_ARGS;
    return find(code, (pattern){OP_MEMBER_DECORATE, 3, {block, 0, NON_WRITABLE}}, 0)
               ? SGM_SLOT_READ
               : SGM_SLOT_WRITTEN;
}

sgm_status sgm_spirv_slots(const sgm_blob *code, sgm_slot_use uses[SGM_MAX_SLOTS])
{
    if (!is_whole(code))
        return sgm_fail(SGM_ERROR_DEVICE, "its SPIR-V is damaged");
    for (uint32_t slot = 0; slot < SGM_MAX_SLOTS; slot++)
        uses[slot] = use_of(code, slot);
    return SGM_OK;
}

bool sgm_spirv_wants_unrolling(const sgm_blob *code)
{
    return find(code, (pattern){OP_LOOP_MERGE, 3, {ANY, ANY, LOOP_UNROLL}}, 0) != 0;
}

void sgm_spirv_make_writable(sgm_blob *code)
{
    uint32_t *words = code->data;
    size_t kept = HEADER_WORDS;
    for (size_t at = HEADER_WORDS, length = 0; at < code->size / 4; at += length) {
        length = length_of(words + at);
        if (matches(words + at, (pattern){OP_DECORATE, 2, {ANY, NON_WRITABLE}}) ||
            matches(words + at, (pattern){OP_MEMBER_DECORATE, 3, {ANY, ANY, NON_WRITABLE}}))
            continue;
        memmove(words + kept, words + at, length * 4);
        kept += length;
    }
    code->size = kept * 4;
}
