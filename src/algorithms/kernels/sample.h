/* Draws by one of the samplers of samplers.h. A thread moves on to its next element as soon as a
 * try is accepted, so it never idles while its warp's other threads try again. */

typedef struct {
    fr_index count;
    fr_index a_stride, b_stride, c_stride; /* 1, or 0 for a parameter that all elements share */
} sample_arguments;

#define DEFINE_SAMPLE(name)                                                                        \
    ALGORITHM_KERNEL sample_##name(BUFFER(draws), BUFFER(key), BUFFER(position), BUFFER(a),        \
                                   BUFFER(b), BUFFER(c), sample_arguments given)                   \
    {                                                                                              \
        OPEN(stored, draws);                                                                       \
        OPEN(const stored_uint64, key);                                                            \
        OPEN(const stored_uint64, position);                                                       \
        OPEN(const stored, a);                                                                     \
        OPEN(const stored, b);                                                                     \
        OPEN(const stored, c);                                                                     \
        stored_uint64 own_key = *key, own_position = *position;                                    \
        name##_plan plan;                                                                          \
        int turn = 0, needs_plan = 1;                                                              \
        for (fr_index i = GROUP * GROUP_SIZE + THREAD; i < given.count;) {                         \
            if (needs_plan)                                                                        \
                plan = plan_##name(a[i * given.a_stride], b[i * given.b_stride],                   \
                                   c[i * given.c_stride]);                                         \
            candidate found = try_##name(&plan, bits_for_try(own_key, own_position, i, turn));     \
            int is_done = !found.is_refused || turn == MOST_TRIES - 1;                             \
            if (is_done)                                                                           \
                draws[i] = found.value;                                                            \
            i += is_done ? GROUPS * GROUP_SIZE : 0;                                                \
            turn = is_done ? 0 : turn + 1;                                                         \
            needs_plan = is_done && (given.a_stride | given.b_stride | given.c_stride);            \
        }                                                                                          \
    }

#if defined(ENTRY_sample_gamma)
DEFINE_SAMPLE(gamma)
#elif defined(ENTRY_sample_zipf)
DEFINE_SAMPLE(zipf)
#elif defined(ENTRY_sample_von_mises)
DEFINE_SAMPLE(von_mises)
#elif defined(ENTRY_sample_poisson)
DEFINE_SAMPLE(poisson)
#elif defined(ENTRY_sample_binomial)
DEFINE_SAMPLE(binomial)
#elif defined(ENTRY_sample_hypergeometric)
DEFINE_SAMPLE(hypergeometric)
#endif
