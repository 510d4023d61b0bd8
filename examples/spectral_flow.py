"""Two shear layers roll up into vortices in a periodic box: spectral_flow.c, in plain NumPy.

python examples/spectral_flow.py [POINTS [STEPS]]
ferrule run examples/spectral_flow.py [POINTS [STEPS]]
"""

import sys
import time

import numpy as np

POINTS = int(sys.argv[1]) if len(sys.argv) > 1 else 64
STEPS = int(sys.argv[2]) if len(sys.argv) > 2 else 60
VISCOSITY = 1e-3

start = time.perf_counter()
kx = np.fft.rfftfreq(POINTS, 1 / POINTS)
ky = np.fft.fftfreq(POINTS, 1 / POINTS).reshape(POINTS, 1)
d_dx, d_dy, k2 = 1j * kx, 1j * ky, kx**2 + ky**2
inverse_k2 = 1 / np.maximum(k2, 1)
is_resolved = np.maximum(kx, np.abs(ky)) < POINTS / 3


def to_spectrum(field: np.ndarray) -> np.ndarray:
    return is_resolved * np.fft.rfft2(field)


def tendency(w: np.ndarray) -> np.ndarray:
    """The rate of change of the vorticity's spectrum."""
    stream = w * inverse_k2
    u, minus_v = np.fft.irfft2(d_dy * stream), np.fft.irfft2(d_dx * stream)
    dw_dx, dw_dy = np.fft.irfft2(d_dx * w), np.fft.irfft2(d_dy * w)
    return to_spectrum(minus_v * dw_dy - u * dw_dx) - VISCOSITY * (k2 * w)


def step(w: np.ndarray, dt: float) -> np.ndarray:
    """One step of the classical Runge-Kutta method."""
    a = tendency(w)
    b = tendency(w + dt / 2 * a)
    c = tendency(w + dt / 2 * b)
    d = tendency(w + dt * c)
    return w + dt / 6 * (a + d + 2 * (b + c))


x = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
y = x.reshape(POINTS, 1)
w = to_spectrum(5 * np.sin(y) * np.exp(-20 * np.cos(y) ** 2) + 0.2 * np.cos(x))
for _ in range(STEPS):
    w = step(w, 4 / POINTS)
print(f"greatest speed across the layers {np.fft.irfft2(d_dx * (w * inverse_k2)).max():.4f}")
print(f"{STEPS} steps took {time.perf_counter() - start:.3f} s")
