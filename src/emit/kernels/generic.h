/* The generic kernel, which interprets the bytecode of bytecode.h, each thread on its own.
 *
 * emit/generic.c puts the dialect's header and the bodies before it, and these definitions:
 *   BUFFER_COUNT, EACH_BUFFER(X)  X(number, name) for each buffer that the kernel takes
 *   COMPUTING_CASES               a CASE for each cast and operation of its repertoire */

typedef stored_uint64 word;

typedef struct __attribute__((aligned(16))) word_pair {
    word low, high;
} word_pair;

#define FIELD(number) ((unsigned)(instruction >> (number)*FR_FIELD_BITS) % (1 << FR_FIELD_BITS))
#define CODE ((unsigned)(instruction >> FR_CODE_SHIFT))
#define RESULT FIELD(0)
#define X_FIELD FIELD(1)
#define Y_FIELD FIELD(2)
#define Z_FIELD FIELD(3)

#define WORD_AT(n) ((n) < FR_GENERIC_REGISTERS ? registers[n] : program[(n)-FR_GENERIC_REGISTERS])
#define INDEX(bits) ((stored_int64)((bits) << index_shift) >> index_shift)

/* ---- Casts and operations ---- */

/* The operands as lanes of the dtype T. */
#define SECOND_WORD(T, n) (sizeof(stored_##T) > sizeof(word) ? WORD_AT((n) + 1) : 0)
#define X(T) lane_from_words_##T(x, SECOND_WORD(T, X_FIELD))
#define Y(T) lane_from_words_##T(y, SECOND_WORD(T, Y_FIELD))
#define Z(T) lane_from_words_##T(WORD_AT(Z_FIELD), SECOND_WORD(T, Z_FIELD))

#define SET_REAL(T, value) result = lane_encode_##T(value)
#define SET_complex64(T, value)                                                                    \
    lane_complex64 z = value;                                                                      \
    result = lane_encode_float32(z.re) | (word)lane_encode_float32(z.im) << 32
#define SET_complex128(T, value)                                                                   \
    lane_complex128 z = value;                                                                     \
    result = lane_encode_float64(z.re);                                                            \
    registers[RESULT + 1] = lane_encode_float64(z.im)

/* `set` is one of those three. */
#define CASE(code, set, T, value)                                                                  \
    case code: {                                                                                   \
        set(T, value);                                                                             \
        break;                                                                                     \
    }

/* ---- Memory ---- */

#define AT(space, type, memory) ((space type *)(memory))[INDEX(x)]

#define LOAD_FROM(space, memory)                                                                   \
    if (Y_FIELD == 3) {                                                                            \
        result = AT(space, word, memory);                                                          \
    } else if (Y_FIELD == 2) {                                                                     \
        result = AT(space, stored_uint32, memory);                                                 \
    } else if (Y_FIELD == 4) {                                                                     \
        word_pair pair = AT(space, word_pair, memory);                                             \
        result = pair.low;                                                                         \
        registers[RESULT + 1] = pair.high;                                                         \
    } else {                                                                                       \
        result = Y_FIELD ? AT(space, stored_uint16, memory) : AT(space, stored_uint8, memory);     \
    }

#define STORE_TO(space, memory)                                                                    \
    if (RESULT == 3) {                                                                             \
        AT(space, word, memory) = y;                                                               \
    } else if (RESULT == 2) {                                                                      \
        AT(space, stored_uint32, memory) = y;                                                      \
    } else if (RESULT == 4) {                                                                      \
        word_pair pair = {y, WORD_AT(Y_FIELD + 1)};                                                \
        AT(space, word_pair, memory) = pair;                                                       \
    } else if (RESULT == 1) {                                                                      \
        AT(space, stored_uint16, memory) = y;                                                      \
    } else {                                                                                       \
        AT(space, stored_uint8, memory) = y;                                                       \
    }

/* ---- The kernel ---- */

typedef GLOBAL char *buffer;

/* Run the instructions from *next on, and return the first at which threads meet. */
LANE_FUNCTION word run_alone(GLOBAL const word *program, GLOBAL const word *code, unsigned *next,
                             word *registers, LOCAL_POINTER const buffer *buffers,
                             LOCAL_POINTER word_pair *local_memory, int index_shift)
{
    for (;;) {
        const word instruction = code[(*next)++];
        if (CODE <= FR_CODE_BROADCAST)
            return instruction;
        const word x = WORD_AT(X_FIELD), y = WORD_AT(Y_FIELD);
        word result = x;
        switch (CODE) {
        case FR_CODE_THREAD_ID:
            result = THREAD_ID;
            break;
        case FR_CODE_GROUP_ID:
            result = GROUP_ID;
            break;
        case FR_CODE_DIVIDE:
            result = DIVIDE_NARROW(x, y);
            break;
        case FR_CODE_JUMP_UNLESS:
            *next = (stored_bool)x ? *next : Z_FIELD;
            continue;
        case FR_CODE_JUMP_UNLESS_LESS:
            *next = INDEX(x) < INDEX(y) ? *next : Z_FIELD;
            continue;
        case FR_CODE_JUMP_IF_LESS:
            *next = INDEX(x) < INDEX(y) ? Z_FIELD : *next;
            continue;
        case FR_CODE_LOAD:
            LOAD_FROM(GLOBAL, buffers[Z_FIELD])
            break;
        case FR_CODE_STORE:
            STORE_TO(GLOBAL, buffers[Z_FIELD])
            continue;
        case FR_CODE_LOAD_LOCAL:
            LOAD_FROM(LOCAL_POINTER, local_memory + Z_FIELD)
            break;
        case FR_CODE_STORE_LOCAL:
            STORE_TO(LOCAL_POINTER, local_memory + Z_FIELD)
            continue;
        case FR_CODE_LOAD_REGISTER:
            result = registers[Z_FIELD + (unsigned)x];
            break;
        case FR_CODE_STORE_REGISTER:
            registers[Z_FIELD + (unsigned)x] = y;
            continue;
            COMPUTING_CASES
        }
        registers[RESULT] = result;
    }
}

#define DECLARE_BUFFER(number, name) BUFFER(name),
#define LIST_BUFFER(number, name) buffers[number] = ADDRESS(name);

KERNEL_UP_TO(FR_GENERIC_THREADS)
ferrule_generic(PARAMETER(const word, RESTRICT, program),
                EACH_BUFFER(DECLARE_BUFFER) const fr_generic_arguments given)
{
    OPEN_PARAMETER(const word, program);
    LOCAL word_pair local_memory[FR_GENERIC_LOCAL_BYTES / sizeof(word_pair)];
    LOCAL buffer buffers[BUFFER_COUNT];
    if (THREAD_ID == 0) {
        EACH_BUFFER(LIST_BUFFER)
    }
    word registers[FR_GENERIC_REGISTERS];
    unsigned next = 0;
    word instruction = (word)FR_CODE_BARRIER << FR_CODE_SHIFT; /* for the list of buffers */
    do {
#ifdef HAS_WARPS
        if (CODE == FR_CODE_SHUFFLE)
            registers[RESULT] = WARP_READ(WORD_AT(X_FIELD), THREAD_ID + Y_FIELD, Z_FIELD);
        else if (CODE == FR_CODE_BROADCAST)
            registers[RESULT] = WARP_READ(WORD_AT(X_FIELD), 0, Z_FIELD);
        else if (CODE == FR_CODE_WARP_BARRIER)
            WARP_BARRIER();
        else
#endif
            LOCAL_BARRIER();
        instruction = run_alone(program, program + given.first_instruction, &next, registers,
                                buffers, local_memory, given.index_shift);
    } while (CODE != FR_CODE_RETURN);
}
