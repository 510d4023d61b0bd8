/* The block interpreter: a kernel becomes a list of bytecodes, most of which call one precompiled
 * loop on a block of lanes. Where lanes take paths of their own, it runs the kernel as the passes
 * leave it for plain C, an element at a time. */
#ifndef FR_BACKEND_CPU_PROGRAM_H
#define FR_BACKEND_CPU_PROGRAM_H

#include "core/arena.h"
#include "host/loops.h"
#include "ir/calls.h"
#include "ir/ir.h"

/* Bytecodes name their operands by cell. Cell k holds the address of instruction k's value in the
 * block's first lane; cell 0 that of a zero; and the cells after the instructions' those of the
 * memories. Below, r is the result and a, b and c are the operands. */
typedef enum fr_bytecode_kind {
    FR_BYTECODE_CONSTANT, /* r lies at `constant` */
    FR_BYTECODE_ARGUMENT, /* r lies at the argument `number` */

    /* On one int64. */
    FR_BYTECODE_ADD,
    FR_BYTECODE_SUBTRACT,
    FR_BYTECODE_MULTIPLY,
    FR_BYTECODE_MINIMUM,
    FR_BYTECODE_DIVIDE, /* of indices */

    FR_BYTECODE_POSITION,
    FR_BYTECODE_VECTOR, /* r = loop(a, b, c) in the active lanes */
    FR_BYTECODE_SCALAR, /* likewise for one element */
    FR_BYTECODE_WIDE,   /* either, for `number` operands; the next ones hold the rest, in threes */

    /* These reach the memory in cell `number`, at a + b * lane. */
    FR_BYTECODE_POINT, /* r lies there if b is 1, or else at `offset` */
    FR_BYTECODE_VIEW,  /* likewise, and where it must be it is copied from there */
    FR_BYTECODE_LOAD,  /* r is copied from there */
    FR_BYTECODE_STORE, /* c is copied to there */

    /* These run `instruction`, on the memory in cell `number`. */
    FR_BYTECODE_GATHER,
    FR_BYTECODE_TRANSPOSE,
    FR_BYTECODE_ATOMIC,
    FR_BYTECODE_FAULT,
    FR_BYTECODE_FENCE,
    FR_BYTECODE_POLL,

    FR_BYTECODE_CALL, /* r = the function at the address a, of b and c */

    FR_BYTECODE_CLEAR,         /* each of the partial results r = a */
    FR_BYTECODE_FOLD,          /* fold a into the partial results r */
    FR_BYTECODE_FOLD_PRODUCTS, /* add a * b to them */
    FR_BYTECODE_COMBINE,       /* r = the partial results a, folded */

    /* A region's first bytecode goes to `number` to skip it, and its last to repeat it. */
    FR_BYTECODE_JUMP,
    FR_BYTECODE_IF,
    FR_BYTECODE_IF_WITHIN,
    FR_BYTECODE_LOOP,
    FR_BYTECODE_LOOP_END,
    FR_BYTECODE_LANES,
    FR_BYTECODE_LANES_END,
    FR_BYTECODE_WINDOW, /* r remembers which lanes were active */
    FR_BYTECODE_WINDOW_END,
    FR_BYTECODE_TASK,
    FR_BYTECODE_TASK_END,
    FR_BYTECODE_RETURN
} fr_bytecode_kind;

typedef struct fr_bytecode {
    uint8_t kind;     /* fr_bytecode_kind */
    uint8_t uniform;  /* as an fr_loop takes it */
    uint8_t size;     /* of an element of the result, or of the memory */
    uint8_t varies;   /* whether it works on all active lanes, not on one element */
    uint8_t steps[3]; /* bytes from lane to lane of each operand */
    uint8_t is_bool;  /* of an access: whether the memory is */
    int32_t result;
    int32_t operands[3];
    int32_t number;
    fr_loop loop;
    union {
        char *constant;
        int64_t offset; /* in scratch memory */
        fr_caller *caller;
        fr_fold fold;
        fr_product_fold fold_products;
        fr_fold_finisher finish;
        const fr_ir_instruction *instruction;
    };
} fr_bytecode;

typedef struct fr_program {
    fr_arena arena; /* holds the rest */
    fr_ir ir;
    fr_bytecode *bytecodes;
    int64_t *offsets; /* where in scratch memory each result starts out, or a negative number */
    int block;
    size_t cells_offset;
    size_t scratch_bytes;
} fr_program;

/* On failure there is nothing to free. */
fr_status fr_program_translate(const fr_ir *kernel, fr_program *program, fr_error *error);

void fr_program_free(fr_program *program);

/* Run the tasks from `first` up to `end`; there must be some. `scratch` is aligned to 64 bytes.
 * Safe from any thread that has its own. */
void fr_program_run(const fr_program *program, char *const *buffers, const int64_t *arguments,
                    int64_t first, int64_t end, char *scratch);

/* Do an ATOMIC at `element`, and leave what was there in `old`. */
void fr_interpret_atomic(const fr_ir_instruction *atomic, void *element, const void *given,
                         const void *expected, void *old);

#endif
