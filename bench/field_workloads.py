"""Array programs from many fields of science, in the form of workloads.py.

python bench/race.py --workloads bench/field_workloads.py
"""

import math

import numpy as np
import workloads
from workloads import workload

PERIOD = 1_000_003  # large inputs repeat this many draws, to be quick to generate


def tiled_f32(rng, *shape):
    return np.resize(rng.standard_normal(PERIOD, dtype=np.float32), shape)


def tiled_f64(rng, *shape):
    return np.resize(rng.standard_normal(PERIOD), shape)


@workload(cpu=[400, 3000], gpu=[4000, 9000])
def ewald_reciprocal(rng, modes, n):
    """Reciprocal-space Ewald energy and forces of charges in a periodic box."""

    def program(xp, position, charge, waves):
        k2 = xp.sum(waves * waves, axis=1)
        weight = xp.exp(-k2 / 4) / k2
        phase = position @ waves.T
        cos, sin = xp.cos(phase), xp.sin(phase)
        real, imag = charge @ cos, charge @ sin
        energy = xp.sum(weight * (real * real + imag * imag))
        return energy, 2 * charge[:, None] * (((sin * real - cos * imag) * weight) @ waves)

    position = rng.random((n, 3)) * 20
    charge = tiled_f64(rng, n)
    waves = (rng.integers(-8, 8, (modes, 3)) + [0, 0, 9]) * (math.pi / 10)
    return [position, charge, waves], program


@workload(cpu=[80], gpu=[240])
def fdtd_maxwell(rng, n):
    """Two Yee steps of Maxwell's equations in a periodic dielectric."""

    def forward(xp, field, axis):
        return xp.roll(field, -1, axis) - field

    def backward(xp, field, axis):
        return field - xp.roll(field, 1, axis)

    def program(xp, ex, ey, ez, hx, hy, hz, permittivity):
        gain = 0.5 / permittivity
        for _ in range(2):
            hx, hy, hz = (
                hx - 0.5 * (forward(xp, ez, 1) - forward(xp, ey, 2)),
                hy - 0.5 * (forward(xp, ex, 2) - forward(xp, ez, 0)),
                hz - 0.5 * (forward(xp, ey, 0) - forward(xp, ex, 1)),
            )
            ex, ey, ez = (
                ex + gain * (backward(xp, hz, 1) - backward(xp, hy, 2)),
                ey + gain * (backward(xp, hx, 2) - backward(xp, hz, 0)),
                ez + gain * (backward(xp, hy, 0) - backward(xp, hx, 1)),
            )
        return ex, ey, ez, hx, hy, hz

    fields = [tiled_f32(rng, n, n, n) for _ in range(6)]
    return [*fields, 1 + tiled_f32(rng, n, n, n) ** 2], program


@workload(cpu=[512, 512], gpu=[2048, 4096])
def split_step_beam(rng, rows, columns):
    """Split-step Fourier propagation of a laser beam through a Kerr medium."""

    def program(xp, beam, diffraction):
        for _ in range(2):
            beam = xp.fft.ifftn(xp.fft.fftn(beam) * diffraction)
            beam = beam * xp.exp(0.05j * xp.abs(beam) ** 2)
        return (xp.abs(beam) ** 2,)

    beam = tiled_f64(rng, rows, columns) + 1j * tiled_f64(rng, rows, columns)
    down = np.exp(-1j * np.fft.fftfreq(rows) ** 2)
    across = np.exp(-1j * np.fft.fftfreq(columns) ** 2)
    return [beam, down[:, None] * across], program


@workload(cpu=[200_000], gpu=[6_000_000])
def kepler_orbits(rng, n):
    """Radial velocities from Newton's method on Kepler's equation."""

    def program(xp, mean_anomaly, e, periapsis):
        anomaly = mean_anomaly + e * xp.sin(mean_anomaly)
        for _ in range(4):
            anomaly = anomaly - (anomaly - e * xp.sin(anomaly) - mean_anomaly) / (
                1 - e * xp.cos(anomaly)
            )
        true_anomaly = 2 * xp.atan2(
            xp.sqrt(1 + e) * xp.sin(anomaly / 2), xp.sqrt(1 - e) * xp.cos(anomaly / 2)
        )
        return (xp.cos(true_anomaly + periapsis) + e * xp.cos(periapsis),)

    return [rng.random(n) * 2 * math.pi, rng.random(n) * 0.7, tiled_f64(rng, n)], program


@workload(cpu=[52], gpu=[104])
def fock_build(rng, n):
    """Hartree-Fock Coulomb and exchange matrices, and the electronic energy."""

    def program(xp, repulsion, density, core):
        fock = (
            core
            + 2 * xp.tensordot(repulsion, density, ((2, 3), (0, 1)))
            - xp.tensordot(repulsion, density, ((1, 3), (0, 1)))
        )
        return fock, xp.sum(density * (core + fock))

    orbitals = tiled_f64(rng, n, n // 4)
    return [tiled_f64(rng, n, n, n, n), orbitals @ orbitals.T / n, tiled_f64(rng, n, n)], program


@workload(cpu=[200_000], gpu=[6_000_000])
def robertson_kinetics(rng, n):
    """Semi-implicit steps of a stiff reaction with Arrhenius rates in each cell."""
    dt = 1e-3

    def program(xp, species, temperature):
        k1 = 0.04 * xp.exp(2000 * (1 / 300 - 1 / temperature))
        k2 = 3e3 * (temperature / 300) ** 0.7
        k3 = 10 * xp.exp(500 * (1 / 300 - 1 / temperature))
        a, b, c = species[:, 0], species[:, 1], species[:, 2]
        for _ in range(8):
            a = (a + dt * k3 * b * c) / (1 + dt * k1)
            b = (b + dt * k1 * a) / (1 + dt * (k2 * b + k3 * c))
            c = c + dt * k2 * b * b
        return (xp.stack([a, b, c], axis=1),)

    return [rng.random((n, 3)) * [1, 0.01, 0.1], 280 + 80 * rng.random(n)], program


@workload(cpu=[720, 1024], gpu=[4000, 5000])
def bilateral_filter(rng, height, width):
    """Edge-preserving smoothing over a 5 by 5 window."""

    def program(xp, image):
        centre = image[2:-2, 2:-2]
        total = xp.zeros_like(centre)
        total_weight = xp.zeros_like(centre)
        for i in range(5):
            for j in range(5):
                neighbour = image[i : height - 4 + i, j : width - 4 + j]
                nearness = math.exp(-((i - 2) ** 2 + (j - 2) ** 2) / 4.5)
                weight = nearness * xp.exp(-0.5 * (neighbour - centre) ** 2)
                total = total + weight * neighbour
                total_weight = total_weight + weight
        return (total / total_weight,)

    return [tiled_f32(rng, height, width)], program


@workload(cpu=[90, 192], gpu=[360, 512])
def ct_backprojection(rng, views, n):
    """Parallel-beam filtered backprojection with linear interpolation."""

    def program(xp, sinogram, ramp, angle, grid, row_start):
        filtered = xp.fft.irfft(xp.fft.rfft(sinogram, axis=1) * ramp, n=2 * n, axis=1)
        filtered = xp.reshape(filtered, (-1,))
        place = (
            xp.cos(angle)[:, None, None] * grid + xp.sin(angle)[:, None, None] * grid[:, None] + n
        )
        below = xp.floor(place)
        weight = place - below
        index = xp.reshape(xp.astype(below, xp.int64) + row_start[:, None, None], (-1,))

        def sample(at):
            return xp.reshape(xp.take(filtered, at, axis=0), place.shape)

        return (
            xp.sum((1 - weight) * sample(index) + weight * sample(index + 1), axis=0)
            * (math.pi / views),
        )

    ramp = np.fft.rfftfreq(2 * n).astype(np.float32)
    angle = np.linspace(0, math.pi, views, endpoint=False, dtype=np.float32)
    grid = np.arange(n, dtype=np.float32) - n / 2
    return [tiled_f32(rng, views, 2 * n), ramp, angle, grid, np.arange(views) * 2 * n], program


@workload(cpu=[360, 480, 32], gpu=[1080, 1920, 64])
def stereo_disparity(rng, height, width, shifts):
    """Integer block matching by sums of absolute differences."""

    def program(xp, left, right):
        left, right = xp.astype(left, xp.int32), xp.astype(right, xp.int32)
        cost = xp.stack(
            [xp.abs(left[:, shifts:] - right[:, shifts - k : width - k]) for k in range(shifts)],
            axis=0,
        )
        cost = cost[:, :-2] + cost[:, 1:-1] + cost[:, 2:]
        cost = cost[:, :, :-2] + cost[:, :, 1:-1] + cost[:, :, 2:]
        return xp.argmin(cost, axis=0), xp.min(cost, axis=0)

    return [rng.integers(0, 256, (height, width), dtype=np.uint8) for _ in range(2)], program


@workload(cpu=[16, 500], gpu=[256, 1000])
def mfcc(rng, batch, frames):
    """Cepstral speech features from half-overlapping frames."""

    def program(xp, audio, window, mel, dct):
        hops = xp.reshape(audio[:, 1:] - 0.97 * audio[:, :-1], (batch, frames + 1, 256))
        power = (
            xp.abs(xp.fft.rfft(xp.concat([hops[:, :-1], hops[:, 1:]], axis=2) * window, axis=-1))
            ** 2
        )
        cepstrum = xp.log(power @ mel + 1e-6) @ dct
        return (cepstrum - xp.mean(cepstrum, axis=1, keepdims=True),)

    edges = 700 * ((1 + 8000 / 700) ** np.linspace(0, 1, 42) - 1)
    hertz = np.linspace(0, 8000, 257)[:, None]
    rising = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - hertz) / (edges[2:] - edges[1:-1])
    mel = np.clip(np.minimum(rising, falling), 0, None)
    dct = np.cos(math.pi / 40 * (np.arange(40)[:, None] + 0.5) * np.arange(13)) / 20**0.5
    tables = [table.astype(np.float32) for table in (np.hanning(512), mel, dct)]
    return [tiled_f32(rng, batch, (frames + 1) * 256 + 1), *tables], program


@workload(cpu=[100_000], gpu=[3_000_000])
def qam_soft_demap(rng, n):
    """Max-log bit likelihood ratios of 16-QAM symbols on a fading channel."""

    def program(xp, received, fading, symbols, bits):
        distance = xp.abs(received[:, None] - fading[:, None] * symbols) ** 2

        def margin(k):
            nearest_one = xp.min(xp.where(bits[k], distance, 1e9), axis=1)
            return nearest_one - xp.min(xp.where(bits[k], 1e9, distance), axis=1)

        return (xp.stack([margin(k) for k in range(4)], axis=1) / 0.5,)

    received = tiled_f32(rng, n) + 1j * tiled_f32(rng, n)
    fading = tiled_f32(rng, n) + 1j * tiled_f32(rng, n)
    levels = np.array([-3, -1, 3, 1]) / 10**0.5
    codes = np.arange(16)
    symbols = (levels[codes >> 2] + 1j * levels[codes & 3]).astype(np.complex64)
    bits = ((codes >> np.arange(4)[:, None]) & 1) == 1
    return [received, fading, symbols, bits], program


@workload(cpu=[8000, 48], gpu=[240_000, 48])
def american_put_tree(rng, n, steps):
    """A book of American puts priced on Cox-Ross-Rubinstein trees."""

    def program(xp, strike, vol, years, rises):
        dt = years[:, None] / steps
        up = xp.exp(vol[:, None] * xp.sqrt(dt))
        growth = xp.exp(0.03 * dt)
        p_up = (growth - 1 / up) / (up - 1 / up)
        spot = 100 * up ** (2 * rises - steps)
        value = xp.clip(strike[:, None] - spot, 0, None)
        for _ in range(steps):
            spot = spot[:, :-1] * up
            value = xp.maximum(
                (p_up * value[:, 1:] + (1 - p_up) * value[:, :-1]) / growth, strike[:, None] - spot
            )
        return (value[:, 0],)

    strike = 80 + 40 * rng.random(n)
    vol = 0.1 + 0.4 * rng.random(n)
    years = 0.25 + 2 * rng.random(n)
    return [strike, vol, years, np.arange(steps + 1.0)], program


@workload(cpu=[5000, 200, 400], gpu=[25000, 400, 1000])
def expected_shortfall(rng, scenarios, assets, portfolios):
    """Historical 99% value at risk and expected shortfall of many portfolios."""
    tail = scenarios // 100

    def program(xp, returns, positions):
        profit = xp.sort(positions @ xp.expm1(0.02 * returns).T, axis=1)
        return -profit[:, tail], -xp.mean(profit[:, :tail], axis=1)

    return [tiled_f64(rng, scenarios, assets), tiled_f64(rng, portfolios, assets)], program


@workload(cpu=[200_000, 16], gpu=[5_000_000, 16])
def cox_likelihood(rng, n, covariates):
    """Cox partial log-likelihood and score, with subjects at distinct times."""

    def program(xp, x, time, event, beta):
        order = xp.argsort(-time)
        x = xp.take(x, order, axis=0)
        event = xp.take(event, order, axis=0)
        log_hazard = x @ beta
        hazard = xp.exp(log_hazard)
        at_risk = xp.cumulative_sum(hazard, axis=0)
        likelihood = xp.sum(xp.where(event, log_hazard - xp.log(at_risk), 0.0))
        score = xp.sum(
            xp.where(
                event[:, None],
                x - xp.cumulative_sum(hazard[:, None] * x, axis=0) / at_risk[:, None],
                0.0,
            ),
            axis=0,
        )
        return likelihood, score

    x = tiled_f64(rng, n, covariates)
    time = rng.permutation(n).astype(float)
    event = rng.random(n) < 0.3
    return [x, time, event, tiled_f64(rng, covariates) / 10], program


@workload(cpu=[1000, 2000], gpu=[10000, 6000])
def bootstrap_correlation(rng, resamples, n):
    """Bootstrap standard error and percentile interval of Pearson's r."""
    tail = resamples // 40

    def resample(xp, values, picks):
        return xp.reshape(xp.take(values, xp.reshape(picks, (-1,)), axis=0), (resamples, n))

    def program(xp, x, y, picks):
        x, y = resample(xp, x, picks), resample(xp, y, picks)
        x = x - xp.mean(x, axis=1, keepdims=True)
        y = y - xp.mean(y, axis=1, keepdims=True)
        r = xp.sort(xp.sum(x * y, axis=1) / xp.sqrt(xp.sum(x * x, axis=1) * xp.sum(y * y, axis=1)))
        return xp.std(r, correction=1), r[tail], r[resamples - 1 - tail]

    x = tiled_f64(rng, n)
    return [x, 0.5 * x + tiled_f64(rng, n), rng.integers(0, n, (resamples, n))], program


@workload(cpu=[1000, 1200], gpu=[6000, 6000])
def terrain_hillshade(rng, height, width):
    """Horn's slope and a hillshade from an elevation model."""
    cos_zenith, sin_zenith = math.cos(0.8), math.sin(0.8)

    def program(xp, elevation):
        down = elevation[:-2] + 2 * elevation[1:-1] + elevation[2:]
        across = elevation[:, :-2] + 2 * elevation[:, 1:-1] + elevation[:, 2:]
        dx = (down[:, 2:] - down[:, :-2]) / 240
        dy = (across[2:] - across[:-2]) / 240
        slope = xp.atan(xp.hypot(dx, dy))
        aspect = xp.atan2(dy, -dx)
        degrees = slope * (180 / math.pi)
        shade = 255 * xp.clip(
            cos_zenith * xp.cos(slope) + sin_zenith * xp.sin(slope) * xp.cos(2.356 - aspect),
            0,
            None,
        )
        return degrees, shade

    return [200 + 20 * tiled_f32(rng, height, width)], program


@workload(cpu=[40, 120, 180], gpu=[60, 480, 900])
def moist_column(rng, levels, lats, lons):
    """Equivalent potential temperature, heights and precipitable water on pressure levels."""

    def program(xp, kelvin, humidity, pressure):
        p = pressure[:, None, None]
        vapour = humidity * 6.112 * xp.exp(17.67 * (kelvin - 273.15) / (kelvin - 29.65))
        q = 0.622 * vapour / (p - 0.378 * vapour)
        virtual = kelvin * (1 + 0.61 * q)
        theta = kelvin * (1000 / p) ** 0.286 * xp.exp(2488 * q / kelvin)
        height = xp.cumulative_sum(
            29.27 * 0.5 * (virtual[1:] + virtual[:-1]) * xp.log(p[:-1] / p[1:]), axis=0
        )
        water = xp.sum(0.5 * (q[1:] + q[:-1]) * (p[:-1] - p[1:]), axis=0) * (100 / 9.81)
        return theta, height, water

    profile = np.linspace(295, 215, levels, dtype=np.float32)
    kelvin = profile[:, None, None] + 3 * tiled_f32(rng, levels, lats, lons)
    humidity = np.clip(0.6 + 0.15 * tiled_f32(rng, levels, lats, lons), 0, 1)
    return [kelvin, humidity, np.linspace(1000, 150, levels, dtype=np.float32)], program


@workload(cpu=[16, 400, 500], gpu=[24, 2000, 2000])
def ndvi_composite(rng, days, height, width):
    """Cloud-masked mean, peak and trend of a vegetation index in a satellite stack."""

    def program(xp, red, infrared, quality, day):
        red, infrared = xp.astype(red, xp.float32), xp.astype(infrared, xp.float32)
        ndvi = (infrared - red) / (infrared + red)
        clear = (quality & 24) != 24
        weight = xp.astype(clear, xp.float32)
        count = xp.clip(xp.sum(weight, axis=0), 1, None)
        mean = xp.sum(ndvi * weight, axis=0) / count
        day = day[:, None, None]
        day = (day - xp.sum(day * weight, axis=0) / count) * weight
        peak = xp.max(xp.where(clear, ndvi, -1.0), axis=0)
        trend = xp.sum(day * (ndvi - mean), axis=0) / (xp.sum(day * day, axis=0) + 1e-3)
        return mean, peak, trend

    shape = (days, height, width)
    red = rng.integers(200, 2500, shape, dtype=np.int16)
    infrared = rng.integers(1000, 6000, shape, dtype=np.int16)
    quality = rng.integers(0, 256, shape, dtype=np.uint8)
    return [red, infrared, quality, np.arange(days, dtype=np.float32)], program


@workload(cpu=[100_000], gpu=[3_000_000])
def hodgkin_huxley(rng, neurons):
    """Exponential-Euler steps of a population of neurons."""
    dt = 0.025

    def gate(xp, state, opening, closing):
        steady = opening / (opening + closing)
        return steady + (state - steady) * xp.exp(-dt * (opening + closing))

    def program(xp, v, m, h, n, current):
        for _ in range(5):
            m = gate(xp, m, -0.1 * (v + 40) / xp.expm1(-(v + 40) / 10), 4 * xp.exp(-(v + 65) / 18))
            h = gate(xp, h, 0.07 * xp.exp(-(v + 65) / 20), 1 / (1 + xp.exp(-(v + 35) / 10)))
            n = gate(
                xp, n, -0.01 * (v + 55) / xp.expm1(-(v + 55) / 10), 0.125 * xp.exp(-(v + 65) / 80)
            )
            sodium, potassium = 120 * m**3 * h, 36 * n**4
            conductance = sodium + potassium + 0.3
            steady = (current + 50 * sodium - 77 * potassium - 0.3 * 54.4) / conductance
            v = steady + (v - steady) * xp.exp(-dt * conductance)
        return v, m, h, n

    v = -65 + 5 * tiled_f64(rng, neurons)
    m = 0.1 * rng.random(neurons)
    h = 0.5 + 0.2 * rng.random(neurons)
    n = 0.3 + 0.1 * rng.random(neurons)
    return [v, m, h, n, 10 * rng.random(neurons)], program


@workload(cpu=[2000, 32, 150], gpu=[60000, 32, 150])
def read_alignment(rng, n, adapter_length, read_length):
    """Smith-Waterman scores of an adapter against reads, with gaps unrolled by doubling."""

    def program(xp, reads, adapter):
        zeros = xp.zeros_like(reads, dtype=xp.int32)
        score = best = zeros
        for i in range(adapter_length):
            score = xp.maximum(
                xp.concat([zeros[:, :1], score[:, :-1]], axis=1)
                + 5 * xp.astype(reads == adapter[i], xp.int32)
                - 3,
                score - 8,
            )
            score = xp.clip(score, 0, None)
            for gap in (1, 2, 4):
                score = xp.maximum(
                    score, xp.concat([zeros[:, :gap], score[:, :-gap] - 8 * gap], axis=1)
                )
            best = xp.maximum(best, score)
        return (xp.max(best, axis=1),)

    reads = rng.integers(0, 4, (n, read_length), dtype=np.int8)
    return [reads, rng.integers(0, 4, adapter_length, dtype=np.int8)], program


@workload(cpu=[4000, 1500], gpu=[40000, 4500])
def gwas_allelic_test(rng, variants, people):
    """Case-control allele counts and chi-squared of each variant, with -1 for a missing call."""

    def program(xp, genotypes, is_case):
        called = genotypes >= 0
        dosage = xp.where(called, genotypes, xp.zeros_like(genotypes))

        def count_alleles(group):
            alt = xp.sum(dosage * xp.astype(group, xp.int8), axis=1, dtype=xp.int64)
            ref = 2 * xp.sum(xp.astype(called & group, xp.int8), axis=1, dtype=xp.int64) - alt
            return alt, ref

        alt, ref = count_alleles(is_case)
        a, b, c, d = [xp.astype(x, xp.float64) for x in (alt, ref, *count_alleles(~is_case))]
        return alt, (a + b + c + d) * (a * d - b * c) ** 2 / ((a + b) * (c + d) * (a + c) * (b + d))

    calls = rng.choice(np.array([-1, 0, 1, 2], np.int8), PERIOD, p=[0.02, 0.55, 0.35, 0.08])
    return [np.resize(calls, (variants, people)), rng.random(people) < 0.4], program


@workload(cpu=[1024, 256, 768], gpu=[4096, 768, 2048])
def swiglu_block(rng, tokens, width, hidden):
    """The RMSNorm and gated feed-forward half of a transformer layer."""

    def program(xp, x, gain, w_gate, w_up, w_down):
        normed = x / xp.sqrt(xp.mean(x * x, axis=-1, keepdims=True) + 1e-6) * gain
        gate = normed @ w_gate
        return (x + (gate / (1 + xp.exp(-gate)) * (normed @ w_up)) @ w_down,)

    x = tiled_f32(rng, tokens, width)
    gain = 1 + tiled_f32(rng, width) / 10
    w_gate = tiled_f32(rng, width, hidden) / width**0.5
    w_up = tiled_f32(rng, width, hidden) / width**0.5
    w_down = tiled_f32(rng, hidden, width) / hidden**0.5
    return [x, gain, w_gate, w_up, w_down], program


@workload(cpu=[16384, 64], gpu=[262_144, 128])
def volume_render(rng, rays, samples):
    """NeRF alpha compositing of colour, depth and opacity along rays."""

    def program(xp, raw, depth):
        thickness = xp.log1p(xp.exp(raw[..., 3])) * (depth[:, 1:] - depth[:, :-1])
        weight = xp.exp(thickness - xp.cumulative_sum(thickness, axis=1)) * (1 - xp.exp(-thickness))
        opacity = xp.sum(weight, axis=1)
        colour = (
            xp.sum(weight[..., None] / (1 + xp.exp(-raw[..., :3])), axis=1) + (1 - opacity)[:, None]
        )
        return colour, xp.sum(weight * depth[:, :-1], axis=1), opacity

    raw = tiled_f32(rng, rays, samples, 4)
    jitter = rng.random((rays, samples + 1), np.float32)
    return [raw, 2 + (np.arange(samples + 1, dtype=np.float32) + jitter) * (4 / samples)], program


@workload(cpu=[8, 32, 1024, 16], gpu=[64, 32, 4096, 16])
def selective_scan(rng, batch, tokens, width, states):
    """The recurrence of a Mamba state-space layer over one chunk of tokens."""

    def program(xp, x, dt, decay, write, read, skip):
        dt = xp.log1p(xp.exp(dt - 2))
        state = xp.zeros_like(x[:, 0, :, None] * decay)
        outputs = []
        for i in range(tokens):
            step = dt[:, i, :, None]
            state = xp.exp(step * decay) * state + step * x[:, i, :, None] * write[:, i, None, :]
            outputs.append(xp.sum(state * read[:, i, None, :], axis=-1))
        return xp.stack(outputs, axis=1) + x * skip, state

    x, dt = tiled_f32(rng, batch, tokens, width), tiled_f32(rng, batch, tokens, width)
    decay = -np.exp(tiled_f32(rng, width, states))
    write, read = tiled_f32(rng, batch, tokens, states), tiled_f32(rng, batch, tokens, states)
    return [x, dt, decay, write, read, tiled_f32(rng, width)], program


# `workload` registers in the table of workloads.py: keep the entries of this file.
WORKLOADS = {
    name: (make, sizes)
    for name, (make, sizes) in workloads.WORKLOADS.items()
    if make.__module__ == __name__
}
