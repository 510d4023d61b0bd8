/* Template: dots_NUMBER. */

#define OWN(name) JOIN(name##_, NUMBER)
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

/* With a constant `width`, the totals stay in registers: in vectors, if the loads are neighbours.
 */
ALWAYS_INLINE void OWN(block)(fr_dots dots, int width, NUMBER *restrict sums, const NUMBER *a,
                              const NUMBER *b)
{
    NUMBER totals[16] = {0};
    for (int64_t k = 0; k < dots.length; k++, a += dots.a_within, b += dots.b_within) {
#pragma GCC unroll 16
        for (int i = 0; i < width; i++)
            totals[i] += a[i * dots.a_between] * b[i * dots.b_between];
    }
#pragma GCC unroll 16
    for (int i = 0; i < width; i++)
        sums[i] = totals[i];
}

/* Requires dots.count >= width. The last block overlaps the one before it. */
ALWAYS_INLINE void OWN(blocks)(fr_dots dots, int width, NUMBER *sums, const NUMBER *a,
                               const NUMBER *b)
{
    for (int64_t next = 0; next < dots.count; next += width) {
        int64_t i = next + width <= dots.count ? next : dots.count - width;
        OWN(block)(dots, width, sums + i, a + i * dots.a_between, b + i * dots.b_between);
    }
}

/* Each branch gives the compiler strides that it knows. */
static void OWN(dots)(const fr_dots *given, NUMBER *sums, const NUMBER *a, const NUMBER *b)
{
    fr_dots dots = *given, shared = dots, neighbours = dots;
    shared.b_between = neighbours.b_between = 0;
    neighbours.a_between = 1;
    bool has_neighbours = dots.b_between == 0 && dots.a_between == 1;
    if (dots.count < 8) {
        OWN(blocks)(dots, 1, sums, a, b);
    } else if (has_neighbours && dots.count >= 16) {
        OWN(blocks)(neighbours, 16, sums, a, b);
    } else if (has_neighbours) {
        OWN(blocks)(neighbours, 8, sums, a, b);
    } else if (dots.b_between == 0) {
        OWN(blocks)(shared, 8, sums, a, b);
    } else {
        OWN(blocks)(dots, 4, sums, a, b);
    }
}

#undef OWN
#undef ALWAYS_INLINE
#undef NUMBER
