/* The IR: what fusions and users' code are lowered to, and what the interpreter runs and the
 * printer spells. opcodes.def says what each instruction does.
 *
 * A kernel is a list of instructions, grouped into nested regions. An instruction is named by its
 * place in the list, and its value can be used until the end of its region. The code says what one
 * lane does; passes.h lists the passes that make it say what a whole vector or GPU thread does. */
#ifndef FR_IR_IR_H
#define FR_IR_IR_H

#include "core/scalar.h"

/* 0 is the KERNEL, which as an operand means none. */
typedef int32_t fr_ir_id;

typedef enum fr_ir_code {
#define FR_OPCODE(NAME, operands, traits, spelling) FR_IR_##NAME,
#include "ir/opcodes.def"
#undef FR_OPCODE
    FR_IR_CODE_COUNT
} fr_ir_code;

enum {
    FR_IR_GIVES_VALUE = 1,
    FR_IR_IS_PURE = 2,  /* its value depends only on its operands, so it may be shared or moved */
    FR_IR_IS_INPUT = 4, /* it has no operands either, and can be used anywhere */
    FR_IR_IS_REGION = 8,
    FR_IR_LIKE_A = 16,         /* it has the dtype of its first operand */
    FR_IR_REACHES_MEMORY = 32, /* it has the dtype of its memory */
    FR_IR_WRITES = 64,
    FR_IR_PER_LANE = 128, /* it varies, whatever its operands do */
    FR_IR_UNIFORM = 256,  /* it does not, whatever they do */
    FR_IR_DECLARES = 512  /* its spelling is a statement that declares the value */
};

typedef struct fr_ir_opcode {
    const char *name, *operands;
    unsigned traits;
    const char *spelling;
} fr_ir_opcode;

extern const fr_ir_opcode fr_ir_opcodes[FR_IR_CODE_COUNT];

/* An instruction's flags. */
enum {
    FR_IR_VARYING = 1,  /* it differs between lanes */
    FR_IR_INDEXING = 2, /* index arithmetic: nothing overflows, steps and quotients are positive */
    /* A region that only some lanes are in; an ASSIGN or a LEAVE that concerns only some of the
     * lanes of its variable or region. */
    FR_IR_DIVERGES = 4,
    FR_IR_ESCAPED = 8, /* some lanes may leave this region's parent from inside it */

    /* On an access to neighbours, with adjacent lanes on a GPU: each thread's first address is a
     * multiple of its lanes' bytes, or of 16 if that is less. */
    FR_IR_ALIGNED = 16,
    FR_IR_STREAMING = 32,      /* on a STORE: the output is too large to be worth caching */
    FR_IR_OFTEN_ADJACENT = 64, /* on an access: it pays to test if the lanes are neighbours */
    FR_IR_TRUSTED = 128,       /* on a CHECK: a may be negative, but is taken to be in range */
    FR_IR_PROVEN = 256,        /* on a CHECK or REQUIRE that has nothing to do */
    FR_IR_NOTED = 512,         /* on a region of a user's code whose work a forecast tells */

    /* On a LOOP of a user's code: a CPU's vectors had better go along it than across the items; and
     * it has too few turns, or waits too long for each, for a C compiler's vectors to pay. */
    FR_IR_SWEEPS = 1024,
    FR_IR_STAYS_SCALAR = 2048,

    /* On an IF or a WINDOW that is seldom taken; and on the WINDOW that holds most of its counter's
     * range, as the bulk of a roll does. Wherever that holds, its SELDOM siblings do not. */
    FR_IR_SELDOM = 4096,
    FR_IR_USUAL = 8192,

    FR_IR_UNSET = 16384,      /* on a VARIABLE: every lane is assigned before it is read */
    FR_IR_INDEPENDENT = 32768 /* on a LOOP whose turns can run in any order, or at once */
};

enum {
    FR_IR_OPERANDS = 4,
    FR_IR_MASK = 3 /* the operand */
};

/* Has no padding, so that kernels can be hashed and compared as bytes. */
typedef struct fr_ir_instruction {
    uint8_t code;  /* fr_ir_code */
    uint8_t dtype; /* of the value that is made, stored or folded */
    uint16_t flags;
    uint16_t op; /* usually an fr_op */
    uint16_t memory;
    fr_ir_id operands[FR_IR_OPERANDS];
    fr_ir_id parent; /* the region that it stands in, or that an END closes */
    fr_ir_id end;    /* a region's END; 0 while it is being built */
    union {
        int64_t immediate;
        fr_scalar literal;
    };
} fr_ir_instruction;

typedef enum fr_ir_space {
    FR_IR_INPUT,   /* a launch's buffer; nothing that the kernel writes can be reached through it */
    FR_IR_UPDATED, /* one that is only read, but each lane may later store to what it has read,
                    * through an OUTPUT */
    FR_IR_OUTPUT,  /* a launch's buffer that is written, and may be read back */
    FR_IR_LOCAL,   /* `length` elements for each task, shared by its threads */
    FR_IR_PRIVATE, /* `length` elements for each thread, or in a user's code for each item */
    /* An element for each lane below `length`. A LANES region that reaches it has a bound, and each
     * lane reaches only its own element. Outside those, offsets are constants. */
    FR_IR_REGISTERS
} fr_ir_space;

typedef struct fr_ir_memory {
    int32_t space; /* fr_ir_space */
    int32_t dtype;
    union {
        int64_t length;
        int64_t alignment; /* of a launch's buffer, in bytes; 0 promises only its elements' */
    };
} fr_ir_memory;

/* How tasks map to a GPU's threads; all 0 on a CPU. A group of `group_size` threads runs
 * group_size / per_task tasks. On trip t through a LANES region from a, thread k of a task holds
 *     a + (t * per_task + k) * lanes + u    if lanes are adjacent, or else
 *     a + (t * lanes + u) * per_task + k    for each u < lanes. */
typedef struct fr_ir_threads {
    int32_t group_size;
    int32_t per_task; /* all of the group, or a power of two up to the warp's width */
    int32_t lanes;
    int32_t adjacent;
    int32_t warp_width;
    int32_t narrow_indices;      /* every index fits in 32 bits */
    int32_t arguments_in_memory; /* too many for a launch: they follow the buffers, as one more */
    int32_t is_size_chosen;      /* by a user, so the group may not be narrowed */
    /* How often `per_task` was halved to fit the kernel's limit. A thread then keeps the partial
     * results of 2^halvings of the first threads, so that the order of a fold stays. */
    int32_t halvings;
    /* If not 0, all the groups run one item together, as a team, and so many of the last buffers
     * are its own, which overlap no other. The very last is an int64 for its barriers, 0 at first.
     */
    int32_t team_buffers;
} fr_ir_threads;

typedef struct fr_ir {
    fr_ir_instruction *instructions;
    int count;
    fr_ir_memory *memories; /* the first `buffer_count` are the launch's buffers, in order */
    int memory_count;
    int buffer_count;
    int argument_count; /* of 64 bits each; the first is the number of tasks */
    fr_ir_threads threads;
    /* On a CPU, the lanes of a vector. 1 asks for plain C, and 0 leaves the choice to the passes.
     */
    int lane_count;
    bool waits_for_compiler; /* the CPU interprets it only where there is no compiler */
    bool stays_rolled;       /* for an interpreter: a thread's lanes become a loop, not COPIES */
} fr_ir;

/* The instructions that stand directly in a region. */
#define FR_EACH_INSIDE(id, ir, region)                                                             \
    for (fr_ir_id id = (region) + 1; id < (ir)->instructions[region].end; id = fr_ir_next(ir, id))

static inline const fr_ir_instruction *fr_ir_at(const fr_ir *ir, fr_ir_id id)
{
    return &ir->instructions[id];
}

static inline bool fr_ir_has(const fr_ir_instruction *instruction, unsigned traits)
{
    return fr_ir_opcodes[instruction->code].traits & traits;
}

/* The instruction after `id`, and after all that is in it. */
static inline fr_ir_id fr_ir_next(const fr_ir *ir, fr_ir_id id)
{
    return (fr_ir_at(ir, id)->end ? fr_ir_at(ir, id)->end : id) + 1;
}

static inline bool fr_ir_varies(const fr_ir *ir, fr_ir_id id)
{
    return fr_ir_at(ir, id)->flags & FR_IR_VARYING;
}

static inline bool fr_ir_is_constant(const fr_ir *ir, fr_ir_id id)
{
    return fr_ir_at(ir, id)->code == FR_IR_CONSTANT;
}

static inline bool fr_ir_is_for_gpu(const fr_ir *ir)
{
    return ir->threads.group_size > 0;
}

static inline fr_dtype fr_ir_index_dtype(const fr_ir *ir)
{
    return ir->threads.narrow_indices ? FR_INT32 : FR_INT64;
}

/* Whether the instruction is an access to memory of that space. */
static inline bool fr_ir_reaches(const fr_ir *ir, fr_ir_id id, fr_ir_space space)
{
    const fr_ir_instruction *access = fr_ir_at(ir, id);
    return fr_ir_has(access, FR_IR_REACHES_MEMORY) &&
           ir->memories[access->memory].space == (int32_t)space;
}

/* The value of `id` if it is a constant int32 or int64, or else `otherwise`. */
int64_t fr_ir_integer_or(const fr_ir *ir, fr_ir_id id, int64_t otherwise);

/* Whether a region holds an instruction with this code, at any depth. */
bool fr_ir_contains(const fr_ir *ir, fr_ir_id region, fr_ir_code code);

/* Whether a task's threads meet in a region, at a barrier or to combine their results. */
static inline bool fr_ir_has_meeting(const fr_ir *ir, fr_ir_id region)
{
    return fr_ir_contains(ir, region, FR_IR_BARRIER) || fr_ir_contains(ir, region, FR_IR_COMBINE);
}

/* Whether an operand is a variable, so that the value depends on where the instruction stands. */
bool fr_ir_uses_variable(const fr_ir *ir, const fr_ir_instruction *instruction);

/* The innermost region with this code round `id`, or 0. */
fr_ir_id fr_ir_enclosing(const fr_ir *ir, fr_ir_id id, fr_ir_code code);

/* The INDEPENDENT loop that is all the body of another, unless such a loop's counter is its bound;
 * or 0. */
fr_ir_id fr_ir_nested_loop(const fr_ir *ir, fr_ir_id loop);

/* Operand `k` of an APPLY, which a MORE may hold; and the dtype in which it computes. */
fr_ir_id fr_ir_operand(const fr_ir *ir, const fr_ir_instruction *apply, int k);
fr_dtype fr_ir_computed_dtype(const fr_ir *ir, const fr_ir_instruction *apply);

/* Whether it applies a function of floats as costly as exp, or more. */
bool fr_ir_is_elementary(const fr_ir_instruction *step);

/* Whether the lanes of a region take paths of their own, or see what each other do. */
bool fr_ir_lanes_branch(const fr_ir *ir, fr_ir_id lanes);

/* The bytes that the local and private memories numbered below `memory` take on a CPU, where each
 * starts on a cache line of one thread's scratch memory. */
size_t fr_ir_scratch_before(const fr_ir *ir, int memory);

/* The groups that run this many tasks; on a CPU, the tasks. */
int64_t fr_ir_groups_for(const fr_ir_threads *threads, int64_t tasks);

/* The same tasks, with the same results, in groups of at most `limit` threads. */
fr_ir_threads fr_ir_narrowed(fr_ir_threads threads, int limit);

/* What lets a GPU divide a 32-bit index by `divisor`, which is at least 1, by multiplying. */
int64_t fr_ir_division_magic(int64_t divisor);

/* The IR, an instruction to a line. The caller frees it. NULL if out of memory. */
char *fr_ir_dump(const fr_ir *ir);

/* What is wrong with the IR, and in *culprit where; NULL if it keeps all the rules. */
const char *fr_ir_verify(const fr_ir *ir, fr_ir_id *culprit);

#endif
