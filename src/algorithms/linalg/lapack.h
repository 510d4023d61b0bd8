/* Finding LAPACK. */
#ifndef FR_ALGORITHMS_LINALG_LAPACK_H
#define FR_ALGORITHMS_LINALG_LAPACK_H

#include "ferrule/types.h"

/* Fortran takes each argument by address, and then the length of each text. An integer is passed as
 * 64 bits to every build: one with 32 uses the low half, which comes first in memory. */
typedef int64_t *fr_fortran_integer;

/* X(name, parameters...), with each name's letter for its dtype. */
#define FR_LU_ROUTINES(X, letter)                                                                  \
    X(letter##getrf, INTEGER m, INTEGER n, void *a, INTEGER lda, void *ipiv, INTEGER info)         \
    X(letter##getrs, const char *trans, INTEGER n, INTEGER nrhs, void *a, INTEGER lda, void *ipiv, \
      void *b, INTEGER ldb, INTEGER info, size_t)

/* `...` is the parameter for more workspace, which only the complex routines have. */
#define FR_FACTORING_ROUTINES(X, letter, orgqr, ...)                                               \
    X(letter##potrf, const char *uplo, INTEGER n, void *a, INTEGER lda, INTEGER info, size_t)      \
    X(letter##geqrf, INTEGER m, INTEGER n, void *a, INTEGER lda, void *tau, void *work,            \
      INTEGER lwork, INTEGER info)                                                                 \
    X(orgqr, INTEGER m, INTEGER n, INTEGER k, void *a, INTEGER lda, void *tau, void *work,         \
      INTEGER lwork, INTEGER info)                                                                 \
    X(letter##gesdd, const char *jobz, INTEGER m, INTEGER n, void *a, INTEGER lda, double *s,      \
      void *u, INTEGER ldu, void *vt, INTEGER ldvt, void *work, INTEGER lwork, ##__VA_ARGS__,      \
      void *iwork, INTEGER info, size_t)                                                           \
    X(letter##gelsd, INTEGER m, INTEGER n, INTEGER nrhs, void *a, INTEGER lda, void *b,            \
      INTEGER ldb, double *s, const double *rcond, INTEGER rank, void *work, INTEGER lwork,        \
      ##__VA_ARGS__, void *iwork, INTEGER info)

#define FR_LAPACK_ROUTINES(X)                                                                      \
    FR_LU_ROUTINES(X, s)                                                                           \
    FR_LU_ROUTINES(X, d)                                                                           \
    FR_LU_ROUTINES(X, c)                                                                           \
    FR_LU_ROUTINES(X, z)                                                                           \
    FR_FACTORING_ROUTINES(X, d, dorgqr)                                                            \
    FR_FACTORING_ROUTINES(X, z, zungqr, double *rwork)                                             \
    X(dsyevd, const char *jobz, const char *uplo, INTEGER n, void *a, INTEGER lda, double *w,      \
      void *work, INTEGER lwork, void *iwork, INTEGER liwork, INTEGER info, size_t, size_t)        \
    X(zheevd, const char *jobz, const char *uplo, INTEGER n, void *a, INTEGER lda, double *w,      \
      void *work, INTEGER lwork, double *rwork, INTEGER lrwork, void *iwork, INTEGER liwork,       \
      INTEGER info, size_t, size_t)                                                                \
    X(dgeev, const char *jobvl, const char *jobvr, INTEGER n, void *a, INTEGER lda, double *wr,    \
      double *wi, void *vl, INTEGER ldvl, void *vr, INTEGER ldvr, void *work, INTEGER lwork,       \
      INTEGER info, size_t, size_t)                                                                \
    X(zgeev, const char *jobvl, const char *jobvr, INTEGER n, void *a, INTEGER lda, void *w,       \
      void *vl, INTEGER ldvl, void *vr, INTEGER ldvr, void *work, INTEGER lwork, double *rwork,    \
      INTEGER info, size_t, size_t)

#define INTEGER fr_fortran_integer
#define FR_LAPACK_MEMBER(name, ...) void (*name)(__VA_ARGS__);

typedef struct fr_lapack {
    FR_LAPACK_ROUTINES(FR_LAPACK_MEMBER)
    bool is_wide; /* its integers, and so its arrays of them, have 64 bits */
} fr_lapack;

#undef INTEGER

/* The LAPACK that fr_load_lapack last loaded, or else the system's. It is never unloaded. Fails
 * with FR_ERROR_DEVICE, saying what to install. Both may suspend the call. */
fr_status fr_find_lapack(const fr_lapack **lapack, fr_error *error);
fr_status fr_load_lapack(const char *path, fr_error *error);

#endif
