/* The arithmetic of mma.sync: a warp multiplies 16 x SLICE by SLICE x 8.
 *
 * With IN_FLOAT64 the operands are multiplied as doubles, whichever float they are. Otherwise
 * INSTRUCTION names the shape and types, and SUM_REGISTER is the sums' constraint. */

#define IS_COMPLEX (LANE_KIND(INPUT) == LANE_COMPLEX)

/* What a register of an operand is, and one of the sums. */
#if IS_COMPLEX
struct piece {
    double re, im;

    __device__ explicit operator sum() const
    {
        return {(decltype(sum::re))re, (decltype(sum::im))im};
    }
};
typedef piece held_sum;
#elif IN_FLOAT64
typedef double piece, held_sum;
#else
typedef unsigned piece;
typedef sum held_sum;
#endif

constexpr int SLICE = INPUT_BYTES >= 4 ? 8 : 32 / INPUT_BYTES; /* of K, in one instruction */

#if IN_FLOAT64
LANE_FUNCTION void multiply_fragment(double *c, const double *a, const double *b)
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
    UNROLL
    for (int i = 0; i < 4; i++)
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(c[i % 2 * 2]), "+d"(c[i % 2 * 2 + 1])
            : "d"(a[i]), "d"(b[i / 2]));
#endif
}
#else
LANE_FUNCTION void multiply_fragment(sum *c, const piece *a, const piece *b)
{
    asm(INSTRUCTION " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : SUM_REGISTER(c[0]), SUM_REGISTER(c[1]), SUM_REGISTER(c[2]), SUM_REGISTER(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}
#endif

#if IS_COMPLEX
LANE_FUNCTION void multiply_fragment(piece *c, const piece *a, const piece *b)
{
    double re[] = {c[0].re, c[1].re, c[2].re, c[3].re}, im[] = {c[0].im, c[1].im, c[2].im, c[3].im};
    const double a_re[] = {a[0].re, a[1].re, a[2].re, a[3].re}, b_re[] = {b[0].re, b[1].re};
    const double a_im[] = {a[0].im, a[1].im, a[2].im, a[3].im}, b_im[] = {b[0].im, b[1].im};
    const double minus_b_im[] = {-b[0].im, -b[1].im};
    multiply_fragment(re, a_re, b_re);
    multiply_fragment(im, a_re, b_im);
    multiply_fragment(re, a_im, minus_b_im);
    multiply_fragment(im, a_im, b_re);
    UNROLL
    for (int i = 0; i < 4; i++)
        c[i] = {re[i], im[i]};
}
#endif

LANE_FUNCTION piece piece_of(input element, bool is_conjugated)
{
#if IS_COMPLEX
    return {element.re, is_conjugated ? -element.im : element.im};
#elif IN_FLOAT64
    return element;
#else
    piece rounded;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"((float)element));
    return rounded;
#endif
}
