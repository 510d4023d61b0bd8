/* What all loops share: the walk over a block, a vector at a time. */

/* Computes the active lanes of one vector. */
typedef void step_function(void *out, const void *a, const void *b, const void *c, lane_mask mask);
typedef void fill_function(void *vector, const void *element);

/* Constants, from which the compiler makes each loop. */
typedef struct loop_shape {
    step_function *step;
    int arity;
    size_t result_size;
    size_t first_size, other_size; /* they differ for `where` */
    fill_function *fill_first, *fill_other;
    _Bool cheap;   /* enough that a loop for whole vectors alone is worth its code */
    _Bool divides; /* integers, where most of the work on a uniform divisor can be done once */
} loop_shape;

typedef struct cursor {
    const char *at;
    size_t stride;
} cursor;

typedef char spare_vector[2 * LANE_VECTOR_BYTES];

/* A uniform operand becomes one vector that is read again and again, so one loop serves all. */
LANE_FUNCTION cursor start_operand(loop_shape shape, const void *const *operands, unsigned uniform,
                                   int k, spare_vector spare)
{
    if (k >= shape.arity)
        return (cursor){spare, 0};
    if (!((uniform >> k) & 1))
        return (cursor){operands[k], LANE_COUNT * (k == 0 ? shape.first_size : shape.other_size)};
    (k == 0 ? shape.fill_first : shape.fill_other)(spare, operands[k]);
    return (cursor){spare, 0};
}

LANE_FUNCTION const char *moved(cursor operand, int64_t elements)
{
    return operand.at + operand.stride / LANE_COUNT * (size_t)elements;
}

/* A part of a vector can cost as much as twenty whole ones. So the last vector overlaps the one
 * before, if there is one. It is computed first and stored last, since `out` may be an operand. */
LANE_FUNCTION void drive_cheap(loop_shape shape, char *out, cursor a, cursor b, cursor c,
                               int64_t count)
{
    _Alignas(16) spare_vector last;
    size_t out_stride = LANE_COUNT * shape.result_size, rest = (size_t)count % LANE_COUNT;
    int64_t start = count > LANE_COUNT ? count - LANE_COUNT : 0;
    if (rest)
        shape.step(start ? last : out, moved(a, start), moved(b, start), moved(c, start),
                   lane_below(count));
    char *next = out, *end = out + (size_t)count / LANE_COUNT * out_stride;
#pragma GCC unroll 4
    for (; next != end; next += out_stride, a.at += a.stride, b.at += b.stride, c.at += c.stride)
        shape.step(next, a.at, b.at, c.at, LANE_ALL);
    if (rest && start)
        __builtin_memcpy(out + (size_t)start * shape.result_size, last, out_stride);
}

LANE_FUNCTION void drive(loop_shape shape, char *out, const void *const *operands, unsigned uniform,
                         int64_t count)
{
    _Alignas(16) spare_vector spare_a, spare_b, spare_c;
    cursor a = start_operand(shape, operands, uniform, 0, spare_a);
    cursor b = start_operand(shape, operands, uniform, 1, spare_b);
    cursor c = start_operand(shape, operands, uniform, 2, spare_c);
    size_t out_stride = LANE_COUNT * shape.result_size;

    if (shape.divides && uniform == 2)
        for (; count >= LANE_COUNT; count -= LANE_COUNT, out += out_stride, a.at += a.stride)
            shape.step(out, a.at, spare_b, spare_c, LANE_ALL);
    if (shape.cheap) {
        drive_cheap(shape, out, a, b, c, count);
        return;
    }
    for (; count > 0; count -= LANE_COUNT) {
        shape.step(out, a.at, b.at, c.at, lane_below(count));
        out += out_stride, a.at += a.stride, b.at += b.stride, c.at += c.stride;
    }
}

/* Defines the fr_loop `name`, which stores `expression` of the pointers a, b and c. */
#define DEFINE_LOOP(name, arity, result, first, other, cheap, divides, expression)                 \
    LANE_FUNCTION void LANE_JOIN(step_, name)(void *out, const void *a, const void *b,             \
                                              const void *c, lane_mask mask)                       \
    {                                                                                              \
        (void)b, (void)c;                                                                          \
        LANE_OP(store, result)(out, expression, mask);                                             \
    }                                                                                              \
    static void name(void *out, const void *const *operands, unsigned uniform, int64_t count)      \
    {                                                                                              \
        drive((loop_shape){LANE_JOIN(step_, name), arity, sizeof(LANE_STORED(result)),             \
                           sizeof(LANE_STORED(first)), sizeof(LANE_STORED(other)),                 \
                           LANE_JOIN(fill_, first), LANE_JOIN(fill_, other), cheap, divides},      \
              out, operands, uniform, count);                                                      \
    }

#define LOAD(dtype, at) LANE_OP(load, dtype)(at, mask)
