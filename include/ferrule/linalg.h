/* Linear algebra, with the meaning of numpy.linalg.
 *
 * A matrix is the last two axes of an array, and any axes before them make a stack of matrices.
 * Integers and bools count as float64; float16 and bfloat16 are FR_ERROR_TYPE. A matrix that has
 * the wrong shape, is singular or does not converge is FR_ERROR_LINALG. After any error, every
 * member of a returned struct is NULL.
 *
 * Up to 8 x 8, fr_solve, fr_inv, fr_det, fr_slogdet and fr_cholesky are ferrule's own kernels. The
 * rest runs at the call, by cuSOLVER on CUDA and otherwise by LAPACK on the host, which also finds
 * fr_eig of all but large matrices. Each library is loaded at first use; without it, the
 * error is FR_ERROR_DEVICE and says what to install. */
#ifndef FERRULE_LINALG_H
#define FERRULE_LINALG_H

#include "ferrule/array.h"

/* ---- Equations ---- */

/* The x with a @ x = b. The stacks broadcast; `b` is a vector only if it is 1-d. */
FR_API fr_array *fr_solve(fr_scope *scope, const fr_array *a, const fr_array *b);

FR_API fr_array *fr_inv(fr_scope *scope, const fr_array *a);

typedef struct fr_lstsq_result {
    fr_array *x;
    fr_array *residuals; /* the sum of squares for each column of b. It is empty unless the rank is
                            full, and there are more equations than unknowns. */
    fr_array *rank;      /* an int32 value */
    fr_array *singular_values;
} fr_lstsq_result;

#define FR_DEFAULT_RCOND (-1.0)

/* The shortest x that minimises |a @ x - b|, for one matrix `a` and a vector or matrix `b`.
 * Singular values up to `rcond` times the largest count as 0. FR_DEFAULT_RCOND, or any negative
 * number, stands for float64's epsilon times the longer side of `a`. */
FR_API fr_lstsq_result fr_lstsq(fr_scope *scope, const fr_array *a, const fr_array *b,
                                double rcond);

/* ---- Determinants ---- */

FR_API fr_array *fr_det(fr_scope *scope, const fr_array *a);

typedef struct fr_slogdet_result {
    fr_array *sign;      /* of size 1, or 0 for a singular matrix */
    fr_array *logabsdet; /* real */
} fr_slogdet_result;

/* The determinant as sign * exp(logabsdet), a form that cannot overflow. */
FR_API fr_slogdet_result fr_slogdet(fr_scope *scope, const fr_array *a);

/* ---- Factorisations ---- */

/* The half of a Hermitian matrix that is read. */
typedef enum fr_triangle {
    FR_LOWER,
    FR_UPPER
} fr_triangle;

/* For a positive definite `a`, the lower triangular L with L @ L^H = a, or with FR_UPPER, L^H. */
FR_API fr_array *fr_cholesky(fr_scope *scope, const fr_array *a, fr_triangle triangle);

typedef struct fr_lu_result {
    fr_array *factors; /* U, with L below its diagonal. L's diagonal is ones. */
    fr_array *pivots;  /* int32: the row, from 0, that each row in turn was swapped with */
} fr_lu_result;

/* LU with partial pivoting, as SciPy's lu_factor. A singular matrix is no error: U then has a zero
 * on its diagonal. */
FR_API fr_lu_result fr_lu_factor(fr_scope *scope, const fr_array *a);

typedef enum fr_transposition {
    FR_UNTRANSPOSED,
    FR_TRANSPOSED,
    FR_CONJUGATE_TRANSPOSED
} fr_transposition;

/* As fr_solve, for the square matrix that fr_lu_factor took apart, or for its transpose. */
FR_API fr_array *fr_lu_solve(fr_scope *scope, const fr_array *factors, const fr_array *pivots,
                             const fr_array *b, fr_transposition transposition);

/* Which of the orthonormal columns of an m x n matrix's factor are wanted. */
typedef enum fr_basis {
    FR_BASIS_REDUCED,  /* the first min(m, n) */
    FR_BASIS_COMPLETE, /* as many as make it square */
    FR_BASIS_NONE      /* the factor is NULL */
} fr_basis;

typedef struct fr_qr_result {
    fr_array *q, *r;
} fr_qr_result;

/* Q with orthonormal columns and upper triangular R, whose product is `a`. */
FR_API fr_qr_result fr_qr(fr_scope *scope, const fr_array *a, fr_basis basis);

typedef struct fr_householder_result {
    fr_array *reflectors; /* transposed: R, with the normals of the reflections below it */
    fr_array *scales;
} fr_householder_result;

/* QR in LAPACK's compact form, which NumPy calls "raw". */
FR_API fr_householder_result fr_householder_qr(fr_scope *scope, const fr_array *a);

typedef struct fr_svd_result {
    fr_array *u, *s, *vh;
} fr_svd_result;

/* The falling singular values s, and u and vh with (u * s) @ vh = a. */
FR_API fr_svd_result fr_svd(fr_scope *scope, const fr_array *a, fr_basis basis);
FR_API fr_array *fr_svdvals(fr_scope *scope, const fr_array *a);

typedef struct fr_eig_result {
    fr_array *values;
    fr_array *vectors; /* columns of length 1 */
} fr_eig_result;

/* The real, rising eigenvalues of a Hermitian matrix, and their vectors. */
FR_API fr_eig_result fr_eigh(fr_scope *scope, const fr_array *a, fr_triangle triangle);
FR_API fr_array *fr_eigvalsh(fr_scope *scope, const fr_array *a, fr_triangle triangle);

/* The eigenvalues of any square matrix, in no order, and their vectors. Both are complex. */
FR_API fr_eig_result fr_eig(fr_scope *scope, const fr_array *a);
FR_API fr_array *fr_eigvals(fr_scope *scope, const fr_array *a);

/* ---- Norms ---- */

/* sum(|x|^order)^(1 / order) over `axes`; over two, order 2 is the Frobenius norm. An infinite
 * order gives the greatest or least |x|, and 0 counts the elements that are not 0. `flags` is 0 or
 * FR_KEEPDIMS. It takes any dtype, and fuses. */
FR_API fr_array *fr_vector_norm(fr_scope *scope, const fr_array *x, double order, fr_dims axes,
                                unsigned flags);

/* ---- The libraries ---- */

/* From now on use the LAPACK that the shared library at `path` has, or links to, in place of the
 * system's. Its integers may have 32 or 64 bits. Fails with FR_ERROR_DEVICE if there is none, which
 * changes nothing. */
FR_API fr_status fr_use_lapack(const char *path, fr_error *error);

typedef struct fr_host_visit {
    fr_device *device;
    const char *function; /* such as "linalg.svd"; never freed */
} fr_host_visit;

/* Each pair, so far, of a function and a device whose arrays it took to the host for LAPACK.
 * `index` counts from 0. After the last, the members are NULL. */
FR_API fr_host_visit fr_ran_on_host(int index);

#endif
