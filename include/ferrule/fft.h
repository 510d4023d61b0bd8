/* Discrete Fourier transforms of any length, over any axes, with NumPy's conventions.
 *
 * Arrays of float32, complex64 or a narrower float are transformed in single precision, and the
 * rest in double. A result has its operand's order of axes in memory. On CUDA, the first transform
 * to run loads cuFFT, or fails with FR_ERROR_DEVICE, saying what to install. */
#ifndef FERRULE_FFT_H
#define FERRULE_FFT_H

#include "ferrule/array.h"

/* Which direction is divided by the number of points. */
typedef enum fr_fft_norm {
    FR_FFT_BACKWARD, /* the inverse transform: NumPy's default */
    FR_FFT_ORTHO,    /* both, by the square root */
    FR_FFT_FORWARD
} fr_fft_norm;

/* A `length` is the signal's. The operand is cut, or padded with zeros, to suit it. */
enum {
    FR_DEFAULT_LENGTH = INT32_MIN /* the axis's extent m; for a half spectrum, 2 * (m - 1) */
};

/* The spectrum along an axis, and the signal that has a spectrum. Both are complex. */
FR_API fr_array *fr_fft(fr_scope *scope, const fr_array *signal, int64_t length, int axis,
                        fr_fft_norm norm);
FR_API fr_array *fr_ifft(fr_scope *scope, const fr_array *spectrum, int64_t length, int axis,
                         fr_fft_norm norm);

/* The half spectrum of a real signal: its first length / 2 + 1 frequencies. A complex signal is
 * FR_ERROR_TYPE. The inverse ignores the imaginary parts at frequency 0 and at Nyquist's. */
FR_API fr_array *fr_rfft(fr_scope *scope, const fr_array *signal, int64_t length, int axis,
                         fr_fft_norm norm);
FR_API fr_array *fr_irfft(fr_scope *scope, const fr_array *half_spectrum, int64_t length, int axis,
                          fr_fft_norm norm);

/* The real spectrum of a Hermitian signal, from that signal's first half; and the inverse. */
FR_API fr_array *fr_hfft(fr_scope *scope, const fr_array *half_signal, int64_t length, int axis,
                         fr_fft_norm norm);
FR_API fr_array *fr_ihfft(fr_scope *scope, const fr_array *spectrum, int64_t length, int axis,
                          fr_fft_norm norm);

/* The same over several axes. `lengths` has one for each axis, where -1 is its extent, or is
 * FR_NO_DIMS for the defaults. FR_ALL_AXES is every axis, or with lengths, that many at the end. An
 * axis that is listed twice is transformed twice. The last one listed has the half spectrum. */
FR_API fr_array *fr_fftn(fr_scope *scope, const fr_array *signal, fr_dims lengths, fr_dims axes,
                         fr_fft_norm norm);
FR_API fr_array *fr_ifftn(fr_scope *scope, const fr_array *spectrum, fr_dims lengths, fr_dims axes,
                          fr_fft_norm norm);
FR_API fr_array *fr_rfftn(fr_scope *scope, const fr_array *signal, fr_dims lengths, fr_dims axes,
                          fr_fft_norm norm);
FR_API fr_array *fr_irfftn(fr_scope *scope, const fr_array *half_spectrum, fr_dims lengths,
                           fr_dims axes, fr_fft_norm norm);

/* The frequency of each element of a spectrum, or of a half spectrum, for `length` samples that are
 * `spacing` apart. That is a number or an array, and the frequencies are in cycles per its unit. */
FR_API fr_array *fr_fftfreq(fr_scope *scope, int64_t length, const fr_array *spacing);
FR_API fr_array *fr_rfftfreq(fr_scope *scope, int64_t length, const fr_array *spacing);

/* Roll a spectrum so that frequency 0 is in the middle of the axes, which may be FR_ALL_AXES; and
 * roll it back. */
FR_API fr_array *fr_fftshift(fr_scope *scope, const fr_array *spectrum, fr_dims axes);
FR_API fr_array *fr_ifftshift(fr_scope *scope, const fr_array *spectrum, fr_dims axes);

#endif
