"""Gravity between a few thousand bodies, in plain NumPy. Compare:

python examples/gravity.py
ferrule run examples/gravity.py
"""

import time

import numpy as np

BODIES = 3000
STEPS = 20
TIME_STEP = 0.01
SOFTENING = 0.01


def accelerations(position: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """NumPy stores a dozen n x n temporaries here. ferrule fuses them away."""
    dx, dy, dz = (axis[None, :] - axis[:, None] for axis in position)
    r2 = dx * dx + dy * dy + dz * dz + SOFTENING
    pull = mass / (r2 * np.sqrt(r2))
    return np.stack([np.sum(d * pull, axis=1) for d in (dx, dy, dz)])


rng = np.random.default_rng(0)
position = rng.standard_normal((3, BODIES))
velocity = np.zeros_like(position)
mass = rng.uniform(0, 2 / BODIES, BODIES)

start = time.perf_counter()
for _ in range(STEPS):
    velocity += TIME_STEP * accelerations(position, mass)
    position += TIME_STEP * velocity
print(f"kinetic energy {np.sum(mass * velocity**2) / 2:.10f}")
print(f"{BODIES} bodies and {STEPS} steps took {time.perf_counter() - start:.2f} s")
