#!/usr/bin/env python3
"""Time loops of small calls, as real programs have them, with NumPy and with ferrule.

    small_steps.py
    small_steps.py --only 'filter|draws'

Each program takes the array module, so only the import differs. A time is the best of several
runs, and the two results must agree.
"""

import argparse
import re
import statistics
import sys
import time

import numpy

import ferrule as fr

PROGRAMS = []


def program(function):
    PROGRAMS.append(function)
    return function


def noise(xp, *shape):
    """Repeatable values in [0, 1) that need no random stream."""
    return (xp.arange(int(numpy.prod(shape))) * 7919 % 10007 / 10007).reshape(shape)


@program
def kalman_filter(xp):
    motion, sensor = xp.eye(4) + xp.eye(4, k=2) / 10, xp.eye(2, 4)
    state, spread = xp.zeros(4), xp.eye(4)
    jitter, doubt = xp.diag([0.01] * 4), xp.diag([0.5, 0.5])
    for reading in noise(xp, 1000, 2):
        state, spread = motion @ state, motion @ spread @ motion.T + jitter
        gain = xp.linalg.solve(sensor @ spread @ sensor.T + doubt, sensor @ spread).T
        state += gain @ (reading - sensor @ state)
        spread = (xp.eye(4) - gain @ sensor) @ spread
    return xp.append(state, xp.trace(spread))


@program
def metropolis(xp):
    rng = xp.random.default_rng(1)
    x = xp.linspace(0, 1, 30)
    y = 2 * x + 1 + rng.normal(0, 0.1, 30)

    def log_likelihood(theta):
        slope, intercept, log_sigma = theta
        misfit = (y - (slope * x + intercept)) / xp.exp(log_sigma)
        return -0.5 * xp.sum(misfit**2) - len(x) * log_sigma

    chain = xp.zeros((2000, 3))
    theta, score = chain[0].copy(), log_likelihood(chain[0])
    for step in range(len(chain)):
        proposal = theta + 0.05 * rng.standard_normal(3)
        if xp.log(rng.random()) < (new_score := log_likelihood(proposal)) - score:
            theta, score = proposal, new_score
        chain[step] = theta
    return chain.mean(axis=0)


@program
def particle_filter(xp):
    xp.random.seed(2)
    particles, track = xp.random.randn(100, 2), []
    for reading in noise(xp, 400, 2):
        particles += xp.random.normal(0, 0.1, particles.shape)
        weights = xp.exp(-(xp.linalg.norm(particles - reading, axis=1) ** 2))
        weights /= weights.sum()
        track.append(xp.average(particles, axis=0, weights=weights))
        places = (xp.arange(100) + xp.random.rand()) / 100
        particles = particles[xp.searchsorted(xp.cumsum(weights), places).clip(0, 99)]
    return xp.array(track)


@program
def runge_kutta(xp):
    def lorenz(p):
        return xp.array([10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 / 3 * p[2]])

    point, dt = xp.ones(3), 0.002
    for _ in range(1500):
        k1 = lorenz(point)
        k2 = lorenz(point + dt / 2 * k1)
        k3 = lorenz(point + dt / 2 * k2)
        k4 = lorenz(point + dt * k3)
        point = point + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return point


@program
def quaternions(xp):
    def times(p, q):
        vector = p[0] * q[1:] + q[0] * p[1:] + xp.cross(p[1:], q[1:])
        return xp.concatenate([[p[0] * q[0] - xp.dot(p[1:], q[1:])], vector])

    attitude = xp.array([1.0, 0, 0, 0])
    for rate in noise(xp, 600, 3) + 0.1:
        half = xp.radians(xp.linalg.norm(rate)) / 2
        turn = xp.r_[xp.cos(half), xp.sin(half) * rate / xp.linalg.norm(rate)]
        attitude = times(attitude, turn)
        attitude /= xp.sqrt(attitude @ attitude)
    return attitude


@program
def robot_arm(xp):
    def link(angle, length):
        c, s = xp.cos(angle), xp.sin(angle)
        return xp.array([[c, -s, length * c], [s, c, length * s], [0, 0, 1]])

    bearings = []
    for angles in noise(xp, 700, 3) * 90:
        pose = xp.identity(3)
        for angle in xp.deg2rad(angles):
            pose = pose.dot(link(angle, 0.5))
        x, y = pose[:2, 2]
        bearings.append((xp.hypot(x, y), xp.degrees(xp.arctan2(y, x))))
    return xp.array(bearings)


@program
def growing_arrays(xp):
    total = 0.0
    for _ in range(20):
        values, rows = xp.array([]), xp.empty((0, 3))
        for k in range(40):
            values = xp.append(values, k / 2)
            rows = xp.vstack([rows, [k, 1.0, values[-1]]])
            latest = xp.hstack((rows[-1], 1))
            total += xp.stack([latest, latest]).sum() + xp.column_stack((values, values))[0, 1]
    return xp.array([total])


@program
def scalar_control(xp):
    level, settled = 0.0, 0
    for step in range(1500):
        error = xp.sign(xp.sin(step / 200)) - level
        push = xp.clip(3 * error, -0.5, 0.5)
        level += 0.1 * xp.where(xp.abs(error) > 0.5, push, push / 2)
        settled += xp.isclose(error, 0, atol=0.01) and not xp.isnan(level)
        level = xp.minimum(xp.round(level, 6), xp.power(2.0, 3))
    return xp.array([level, settled])


@program
def clustering(xp):
    points = noise(xp, 60, 2)
    for start in range(50):
        centres = points[start : start + 3].copy()
        for _ in range(8):
            nearest = ((points[:, None] - centres) ** 2).sum(-1).argmin(1)
            moved = xp.array([points[nearest == k].mean(axis=0) for k in range(3)])
            if xp.allclose(moved, centres):
                break
            centres = moved
    return centres


@program
def q_learning(xp):
    xp.random.seed(3)
    values, place = xp.zeros((25, 4)), 0
    for _ in range(3000):
        explores = xp.random.uniform() < 0.3
        action = xp.random.choice(4) if explores else xp.argmax(values[place])
        reached = (place + (1, -1, 5, -5)[action]) % 25
        target = (reached == 24) + 0.9 * xp.max(values[reached])
        values[place, action] += 0.1 * (target - values[place, action])
        place = reached
    return values


@program
def spin_flips(xp):
    rng = xp.random.default_rng(4)
    spins = rng.choice([-1, 1], size=(16, 16))
    for _ in range(4000):
        i, j = rng.integers(16, size=2)
        around = spins[i - 1, j] + spins[(i + 1) % 16, j] + spins[i, j - 1] + spins[i, (j + 1) % 16]
        if rng.random() < xp.exp(-0.8 * spins[i, j] * around):
            spins[i, j] *= -1
    return spins


@program
def element_by_element(xp):
    a, b = (noise(xp, 90) * 4).astype(int), (noise(xp, 100) * 5).astype(int)
    costs = xp.zeros((len(a) + 1, len(b) + 1))
    for i in range(len(a)):
        for j in range(len(b)):
            changed = costs[i, j] + (a[i] != b[j])
            costs[i + 1, j + 1] = min(changed, costs[i, j + 1] + 1, costs[i + 1, j] + 1)
    return costs


@program
def small_network(xp):
    inputs = noise(xp, 800, 4)
    hidden, output = noise(xp, 4, 8) - 0.5, noise(xp, 8, 3) - 0.5
    for x in inputs:
        h = xp.tanh(x @ hidden)
        scores = h @ output
        error = xp.exp(scores - scores.max())
        error /= error.sum()
        error[x[:3].argmax()] -= 1
        hidden -= 0.1 * xp.outer(x, (output @ error) * (1 - h * h))
        output -= 0.1 * xp.outer(h, error)
    return output


@program
def hidden_states(xp):
    steps, emissions = xp.log(noise(xp, 5, 5) + 0.1), xp.log(noise(xp, 1000, 5) + 0.1)
    best, total, path = xp.zeros(5), xp.zeros(5), []
    for emission in emissions:
        options = best[:, None] + steps
        path.append(options.argmax(axis=0))
        best = options.max(axis=0) + emission
        total = xp.logaddexp.reduce(total[:, None] + steps, axis=0) + emission
    return xp.concatenate([best, total, path[-1]])


@program
def moving_windows(xp):
    signal, found = noise(xp, 300), []
    for start in range(280):
        window = signal[start : start + 20]
        slope = xp.polyfit(xp.arange(20), window, 1)[0]
        changes = xp.count_nonzero(xp.diff(xp.sign(window - window.mean())))
        found.append([xp.median(window), window.std(), xp.ptp(window), slope, changes])
    return xp.array(found)


@program
def numpy_operands(xp):
    """Rows and scalars of NumPy's, as another library returns them, meet the module's arrays."""
    rows, centre = noise(numpy, 3000, 3), xp.full(3, 0.5)
    scores = xp.zeros(len(rows))
    for i, row in enumerate(rows):
        offset = row - centre
        centre += row[0] / 100 * offset
        scores[i] = offset.dot(offset) + xp.sqrt(row[1]) * numpy.float32(2)
    return scores


def best_seconds(run, repeats):
    times = {numpy: [], fr: []}
    for _ in range(repeats):
        for xp, taken in times.items():
            start = time.perf_counter()
            numpy.asarray(run(xp))
            taken.append(time.perf_counter() - start)
    return min(times[numpy]), min(times[fr])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="a regular expression for the programs' names")
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    fr.set_default_device("native")
    print(f"{'ms':22}{'NumPy':>9}{'ferrule':>9}{'speed-up':>10}")
    gains, wrong = [], []
    for run in PROGRAMS:
        if re.search(options.only, run.__name__):
            if not numpy.allclose(run(numpy), run(fr)):
                wrong.append(f"{run.__name__} differs from NumPy")
            theirs, ours = best_seconds(run, options.repeats)
            gains.append(theirs / ours)
            print(f"{run.__name__:22}{theirs * 1e3:9.2f}{ours * 1e3:9.2f}{gains[-1]:10.2f}")
    print(f"{'geometric mean':40}{statistics.geometric_mean(gains):10.2f}")
    sys.exit("\n".join(wrong) or 0)


if __name__ == "__main__":
    main()
