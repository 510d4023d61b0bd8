/* The parts of cuSOLVER and cuBLAS that ferrule calls, as their headers declare them. */
#ifndef FR_ALGORITHMS_LINALG_CUSOLVER_H
#define FR_ALGORITHMS_LINALG_CUSOLVER_H

#include <stddef.h>
#include <stdint.h>

enum {
    CUBLAS_FILL_MODE_LOWER = 0,
    CUBLAS_FILL_MODE_UPPER = 1,
    CUBLAS_OP_N = 0,
    CUBLAS_OP_T = 1,
    CUBLAS_OP_C = 2,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUSOLVER_STATUS_ALLOC_FAILED = 2,
    CUSOLVER_STATUS_INVALID_VALUE = 3,
    CUDA_R_32F = 0,
    CUDA_R_64F = 1,
    CUDA_C_32F = 4,
    CUDA_C_64F = 5
};

/* The routines for one dtype, whose letter is T. */
#define FR_CUBLAS_ROUTINES(X, T)                                                                   \
    X(int, cublas##T##geqrfBatched, void *handle, int m, int n, void *a, int lda, void *tau,       \
      int *host_info, int count)                                                                   \
    X(int, cublas##T##getrfBatched, void *handle, int n, void *a, int lda, int *pivots, int *info, \
      int count)                                                                                   \
    X(int, cublas##T##getriBatched, void *handle, int n, void *a, int lda, int *pivots, void *c,   \
      int ldc, int *info, int count)                                                               \
    X(int, cublas##T##getrsBatched, void *handle, int trans, int n, int nrhs, void *a, int lda,    \
      int *pivots, void *b, int ldb, int *host_info, int count)

#define FR_CUBLAS_ENTRY_POINTS(X)                                                                  \
    X(int, cublasCreate_v2, void **handle)                                                         \
    X(int, cublasDestroy_v2, void *handle)                                                         \
    X(int, cublasSetStream_v2, void *handle, void *stream)                                         \
    FR_CUBLAS_ROUTINES(X, S)                                                                       \
    FR_CUBLAS_ROUTINES(X, D)                                                                       \
    FR_CUBLAS_ROUTINES(X, C)                                                                       \
    FR_CUBLAS_ROUTINES(X, Z)

/* Likewise. Complex names say unitary and Hermitian where real ones say orthogonal and symmetric.
 */
#define FR_CUSOLVER_ROUTINES(X, T, ORTHOGONAL, SYMMETRIC)                                          \
    X(int, cusolverDn##T##getrf_bufferSize, void *handle, int m, int n, void *a, int lda,          \
      int *length)                                                                                 \
    X(int, cusolverDn##T##getrf, void *handle, int m, int n, void *a, int lda, void *work,         \
      int *pivots, int *info)                                                                      \
    X(int, cusolverDn##T##getrs, void *handle, int trans, int n, int nrhs, void *a, int lda,       \
      int *pivots, void *b, int ldb, int *info)                                                    \
    X(int, cusolverDn##T##potrf_bufferSize, void *handle, int uplo, int n, void *a, int lda,       \
      int *length)                                                                                 \
    X(int, cusolverDn##T##potrf, void *handle, int uplo, int n, void *a, int lda, void *work,      \
      int length, int *info)                                                                       \
    X(int, cusolverDn##T##potrfBatched, void *handle, int uplo, int n, void *a, int lda,           \
      int *info, int count)                                                                        \
    X(int, cusolverDn##T##geqrf_bufferSize, void *handle, int m, int n, void *a, int lda,          \
      int *length)                                                                                 \
    X(int, cusolverDn##T##geqrf, void *handle, int m, int n, void *a, int lda, void *tau,          \
      void *work, int length, int *info)                                                           \
    X(int, cusolverDn##T##ORTHOGONAL##gqr_bufferSize, void *handle, int m, int n, int k, void *a,  \
      int lda, void *tau, int *length)                                                             \
    X(int, cusolverDn##T##ORTHOGONAL##gqr, void *handle, int m, int n, int k, void *a, int lda,    \
      void *tau, void *work, int length, int *info)                                                \
    X(int, cusolverDn##T##gesvd_bufferSize, void *handle, int m, int n, int *length)               \
    X(int, cusolverDn##T##gesvd, void *handle, signed char jobu, signed char jobvt, int m, int n,  \
      void *a, int lda, void *s, void *u, int ldu, void *vt, int ldvt, void *work, int length,     \
      void *rwork, int *info)                                                                      \
    X(int, cusolverDn##T##gesvdjBatched_bufferSize, void *handle, int jobz, int m, int n, void *a, \
      int lda, void *s, void *u, int ldu, void *v, int ldv, int *length, void *options, int count) \
    X(int, cusolverDn##T##gesvdjBatched, void *handle, int jobz, int m, int n, void *a, int lda,   \
      void *s, void *u, int ldu, void *v, int ldv, void *work, int length, int *info,              \
      void *options, int count)                                                                    \
    X(int, cusolverDn##T##SYMMETRIC##evd_bufferSize, void *handle, int jobz, int uplo, int n,      \
      void *a, int lda, void *w, int *length)                                                      \
    X(int, cusolverDn##T##SYMMETRIC##evd, void *handle, int jobz, int uplo, int n, void *a,        \
      int lda, void *w, void *work, int length, int *info)                                         \
    X(int, cusolverDn##T##SYMMETRIC##evjBatched_bufferSize, void *handle, int jobz, int uplo,      \
      int n, void *a, int lda, void *w, int *length, void *options, int count)                     \
    X(int, cusolverDn##T##SYMMETRIC##evjBatched, void *handle, int jobz, int uplo, int n, void *a, \
      int lda, void *w, void *work, int length, int *info, void *options, int count)

#define FR_CUSOLVER_ENTRY_POINTS(X)                                                                \
    X(int, cusolverDnCreate, void **handle)                                                        \
    X(int, cusolverDnDestroy, void *handle)                                                        \
    X(int, cusolverDnSetStream, void *handle, void *stream)                                        \
    X(int, cusolverDnCreateGesvdjInfo, void **options)                                             \
    X(int, cusolverDnDestroyGesvdjInfo, void *options)                                             \
    X(int, cusolverDnCreateSyevjInfo, void **options)                                              \
    X(int, cusolverDnDestroySyevjInfo, void *options)                                              \
    X(int, cusolverDnCreateParams, void **options)                                                 \
    X(int, cusolverDnDestroyParams, void *options)                                                 \
    FR_CUSOLVER_ROUTINES(X, S, or, sy)                                                             \
    FR_CUSOLVER_ROUTINES(X, D, or, sy)                                                             \
    FR_CUSOLVER_ROUTINES(X, C, un, he)                                                             \
    FR_CUSOLVER_ROUTINES(X, Z, un, he)

/* Older releases lack these. */
#define FR_CUSOLVER_NEWER_ENTRY_POINTS(X)                                                          \
    X(int, cusolverDnXsyevBatched_bufferSize, void *handle, void *options, int jobz, int uplo,     \
      int64_t n, int a_type, void *a, int64_t lda, int w_type, void *w, int compute_type,          \
      size_t *device_bytes, size_t *host_bytes, int64_t count)                                     \
    X(int, cusolverDnXsyevBatched, void *handle, void *options, int jobz, int uplo, int64_t n,     \
      int a_type, void *a, int64_t lda, int w_type, void *w, int compute_type, void *on_device,    \
      size_t device_bytes, void *on_host, size_t host_bytes, int *info, int64_t count)             \
    X(int, cusolverDnXgeev_bufferSize, void *handle, void *options, int jobvl, int jobvr,          \
      int64_t n, int a_type, void *a, int64_t lda, int w_type, void *w, int vl_type, void *vl,     \
      int64_t ldvl, int vr_type, void *vr, int64_t ldvr, int compute_type, size_t *device_bytes,   \
      size_t *host_bytes)                                                                          \
    X(int, cusolverDnXgeev, void *handle, void *options, int jobvl, int jobvr, int64_t n,          \
      int a_type, void *a, int64_t lda, int w_type, void *w, int vl_type, void *vl, int64_t ldvl,  \
      int vr_type, void *vr, int64_t ldvr, int compute_type, void *on_device, size_t device_bytes, \
      void *on_host, size_t host_bytes, int *info)

#endif
