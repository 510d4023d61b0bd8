/* The bytecode that the generic kernel interprets. The library includes this too. */
#ifndef FR_EMIT_KERNELS_BYTECODE_H
#define FR_EMIT_KERNELS_BYTECODE_H

/* An instruction is a word of 64 bits: from the low end, its fields `result`, x, y and z, and then
 * its code. A value is the bits of an element in memory, in one word or for complex128 in two. The
 * operand n is the thread's register n, or from FR_GENERIC_REGISTERS on a word of the program. */
enum {
    FR_FIELD_BITS = 13,
    FR_CODE_SHIFT = 4 * FR_FIELD_BITS,
    FR_GENERIC_REGISTERS = 224,
    FR_GENERIC_LOCAL_BYTES = 25 << 10, /* three tiles of float64 */
    FR_GENERIC_THREADS = 1024
};

/* An index has the kernel's index dtype. Where an element's size matters, it is 2^result bytes for
 * a store and 2^y for a load. */
enum {
    /* Threads meet at these. */
    FR_CODE_RETURN,
    FR_CODE_BARRIER,
    FR_CODE_WARP_BARRIER,
    FR_CODE_SHUFFLE,   /* the x of the thread y further on, among z neighbours */
    FR_CODE_BROADCAST, /* the x of the first of those */

    FR_CODE_MOVE, /* x */
    FR_CODE_THREAD_ID,
    FR_CODE_GROUP_ID,
    FR_CODE_DIVIDE,           /* as FR_IR_DIVIDE */
    FR_CODE_JUMP_UNLESS,      /* to instruction z, unless the bool x holds */
    FR_CODE_JUMP_UNLESS_LESS, /* likewise, unless the index x is less than y */
    FR_CODE_JUMP_IF_LESS,

    /* The element at the index x. A store sets it to y. */
    FR_CODE_LOAD,           /* of buffer z */
    FR_CODE_STORE,          /* likewise */
    FR_CODE_LOAD_LOCAL,     /* of local memory, from byte 16 * z on */
    FR_CODE_STORE_LOCAL,    /* likewise */
    FR_CODE_LOAD_REGISTER,  /* of the registers from z on; it moves one word */
    FR_CODE_STORE_REGISTER, /* likewise */

    FR_FIRST_COMPUTING_CODE /* the casts and the operations follow */
};

/* What a launch passes after the buffers. Each counts words of the program. */
typedef struct fr_generic_arguments {
    stored_int64 first_instruction;
    stored_int64 index_shift; /* 32 if the kernel's indices are narrow, or else 0 */
} fr_generic_arguments;

#endif
