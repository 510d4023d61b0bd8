"""Recover the harmonics of a signal from noisy samples, by least squares: noisy_fit.c in Python.

python examples/noisy_fit.py [SAMPLES [TRIALS]]
"""

import sys
import time

import ferrule as np

SAMPLES = int(sys.argv[1]) if len(sys.argv) > 1 else 20000
TRIALS = int(sys.argv[2]) if len(sys.argv) > 2 else 10
NOISE = 0.3


def trial(rng: np.random.Generator, truth: np.ndarray) -> np.ndarray:
    """How far each fitted amplitude is from the true one, in standard errors."""
    waves = np.cos(rng.uniform(0, 2 * np.pi, (SAMPLES, 1)) * np.arange(float(len(truth))))
    measured = waves @ truth + rng.normal(0, NOISE, SAMPLES)

    fitted, residuals, _, _ = np.linalg.lstsq(waves, measured)
    variance = residuals / (SAMPLES - len(truth))
    errors = np.sqrt(variance * np.linalg.inv(waves.T @ waves).diagonal())
    return (fitted - truth) / errors


start = time.perf_counter()
rng = np.random.default_rng(np.random.Philox4x32(1))
truth = np.array([1, 0.5, -0.25, 0, 2, -1])
squares = np.zeros_like(truth)
for _ in range(TRIALS):
    squares += trial(rng, truth) ** 2
print(f"a typical miss is {float(np.sqrt(squares.mean() / TRIALS)):.4f} standard errors")
print(f"{TRIALS} fits on {truth.device} took {time.perf_counter() - start:.3f} s")
