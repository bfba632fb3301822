"""Time steps, against analytic solutions and the matrix exponential."""

from functools import partial

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.special import erfc

import multirung as mr
from random_problems import random_problem
from reference import System, relative_error

ORDERS = [("sdirk2", 2), ("backward-euler", 1)]


def orders_of(errors):
    return np.log2(np.divide(errors[:-1], errors[1:]))


@pytest.mark.parametrize(("scheme", "order"), ORDERS)
def test_decaying_modes_show_the_order(scheme, order):
    y, x = (np.indices((256, 256)) + 0.5) / 256

    def exact(t):
        modes = [(1, 1), (2, 1)]
        return sum(
            np.exp(-(m * m + n * n) * np.pi**2 * t / 2) * np.sin(m * np.pi * x) * np.sin(n * np.pi * y)
            for m, n in modes
        )

    def error(steps):
        heat = mr.Heat(exact(0), dt=0.2 / steps, rho=3, k=1.5, spacing=1 / 256, sides=mr.Dirichlet(0), scheme=scheme)
        assert not any(step.damped for step in heat.run(0.2))
        return relative_error(heat.u, exact(0.2))

    assert orders_of([error(steps) for steps in (4, 8, 16)]) == pytest.approx(order, abs=0.15)


@pytest.mark.parametrize(("scheme", "order"), ORDERS)
def test_varying_sources_sides_and_fixed_values_keep_the_order(scheme, order):
    """u = (1 + x + 2 y) sin 5t is exact in space, and turns round twice."""
    y, x = (np.indices((20, 30)) + 0.5) / 10
    rho, shape = 50 + 40 * np.sin(3 * x + y), 1 + x + 2 * y
    cells = np.where(np.hypot(x - 2, y - 1) < 0.3, mr.FIXED, mr.FREE)
    sides = [
        (mr.Dirichlet(lambda t: (1 + x[0]) * np.sin(5 * t)), mr.Neumann(lambda t: 2 * np.sin(5 * t))),
        (mr.Neumann(lambda t: -np.sin(5 * t)), mr.Robin(4.0, lambda t: (4.25 + 2 * y[:, 0]) * np.sin(5 * t))),
    ]

    def error(steps):
        forcing = {"f": lambda t: 5 * rho * shape * np.cos(5 * t), "value": lambda t: shape * np.sin(5 * t)}
        heat = mr.Heat(dt=1 / steps, rho=rho, cells=cells, spacing=0.1, sides=sides, scheme=scheme, **forcing)
        assert not any(step.damped for step in heat.run(1))
        return relative_error(heat.u, shape * np.sin(5))

    assert orders_of([error(steps) for steps in (20, 40, 80)]) == pytest.approx(order, abs=0.15)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_random_problems_follow_the_matrix_exponential(rank, seed):
    rng = np.random.default_rng([rank, seed, 7])
    shape = tuple(rng.integers(1, {1: 60, 2: 14, 3: 7}[rank], rank).tolist())
    problem, rho, initial = random_problem(rng, rank, shape), rng.uniform(0.5, 4, shape), rng.standard_normal(shape)
    system = System(**problem)
    rates = np.column_stack([-system.A.toarray(), system.b]) / rho[system.free, None]
    end = 10 / (system.A.diagonal().max(initial=0) or 1)
    exact = (expm(end * np.pad(rates, [(0, 1), (0, 0)])) @ np.append(initial[system.free], 1))[:-1]

    heat = mr.Heat(initial, dt=end / 100.5, rho=np.where(system.free, rho, np.nan), **problem)
    heat.run(end)

    assert heat.time == end
    assert heat.u[system.free] == pytest.approx(exact, abs=1e-3 * np.abs(exact).max(initial=1))
    assert np.array_equal(heat.u[~system.free], system.held[~system.free])


@pytest.mark.parametrize("dt", [0.01, 10, 1e5])
@pytest.mark.parametrize("scheme", dict(ORDERS))
def test_an_insulated_body_keeps_its_heat(scheme, dt):
    rng = np.random.default_rng(0)
    shape = (24, 20, 28)
    cells, rho, initial = rng.random(shape) < 0.8, 10 ** rng.uniform(-1, 1, shape), rng.random(shape)
    heat = mr.Heat(initial, dt=dt, cells=cells, rho=rho, k=10 ** rng.uniform(-1, 1, shape), spacing=2, scheme=scheme)

    heat.step(30)

    assert np.sum(rho * heat.u) == pytest.approx(np.sum(rho * initial * cells), rel=1e-12)
    assert heat.content == pytest.approx(8 * np.sum(rho * heat.u), rel=1e-12)


@pytest.mark.parametrize("dt", 10.0 ** np.arange(-1, 6, 0.5))
@pytest.mark.parametrize("jump", ["initial", "side", "later side", "later source"])
def test_a_step_does_not_ring(jump, dt):
    x = np.arange(200)
    ends = {"side": 1.0, "later side": lambda t: 1.0 * (t > 2.5 * dt)}.get(jump)
    f = (lambda t: (x == 0) / 199.5 * (t > 2.1 * dt)) if jump == "later source" else 0.0
    low = mr.Neumann() if ends is None else mr.Dirichlet(ends)
    high = mr.Neumann() if jump == "initial" else mr.Dirichlet(0)
    heat = mr.Heat((x < 100) * (jump == "initial"), dt=dt, f=f, sides=(low, high))
    for _ in range(12):
        before = heat.u
        heat.step()
        u, size = heat.u, heat.u.max()
        assert -1e-4 * size <= u.min() <= size <= 1 + 1e-4
        assert np.diff(u).max() <= 1e-4 * size, "the profile must fall all the way"
        assert (u - before)[100 * (jump == "initial") :].min() >= -1e-3 * size, "the cold part must only warm"


@pytest.mark.parametrize("dt", [0.3, 1, 3, 10, 30, 100, 1000])
@pytest.mark.parametrize("shape", [(64,), (64, 64)])
def test_a_light_layer_on_a_heavy_body_does_not_ring(shape, dt):
    air = np.indices(shape)[0] < 10
    medium = {"k": np.where(air, 0.026, 0.7), "rho": np.where(air, 1.2e3, 1.4e6), "spacing": 0.005}
    heat = mr.Heat(0.0, dt=dt, sides=mr.Dirichlet(1), **medium)
    for _ in range(10):
        heat.step()
        assert -1e-3 <= heat.u.min() <= heat.u.max() <= 1 + 1e-3


@pytest.mark.parametrize("scheme", dict(ORDERS))
@pytest.mark.parametrize("start", [0, -1, 1.7e9])
def test_a_jump_at_the_end_of_a_step_belongs_to_the_next(start, scheme):
    for tenths in range(1, 10):
        for is_on in (np.greater, np.greater_equal):
            f = partial(is_on, start + tenths / 10)
            heat = mr.Heat(shape=2, dt=0.1, time=start, f=lambda t, f=f: ~f(t), scheme=scheme)
            assert len(heat.run(start + 1)) == 10
            assert heat.u == pytest.approx(np.full(2, 1 - tenths / 10))


def test_growth_that_the_step_cannot_follow_is_refused():
    heat = mr.Heat(1.0, shape=4, dt=0.1, c=-1)
    heat.run(1)
    heat.dt = 2
    with pytest.raises(ValueError, match=r"negative c.* 0\.5"):
        heat.step()
    assert heat.content == pytest.approx(4 * np.e, rel=1e-3)


def test_second_order_outlasts_a_sudden_start():
    x = (np.arange(4000) + 0.5) / 500

    def error(steps):
        heat = mr.Heat(shape=4000, dt=1 / steps, spacing=1 / 500, sides=(mr.Dirichlet(1), mr.Neumann()))
        assert sum(step.damped for step in heat.run(1)) <= 2
        return np.abs(heat.u - erfc(x / 2)).max()

    assert orders_of([error(steps) for steps in (8, 16, 32)]) == pytest.approx(2, abs=0.25)


@pytest.mark.parametrize("scheme", dict(ORDERS))
def test_changes_far_below_the_tolerance_still_add_up(scheme):
    heat = mr.Heat(300.0, shape=(20, 20), dt=1.0, f=1e-8, scheme=scheme)
    heat.step(50)
    assert heat.u - 300 == pytest.approx(np.full((20, 20), 5e-7), rel=1e-3)


def test_a_run_goes_on_from_u_and_the_time_with_the_same_bits():
    rng = np.random.default_rng(0)
    problem = {"dt": 0.1, "k": rng.uniform(1, 99, (70, 3)), "f": np.cos, "sides": mr.Robin(lambda t: 1 + t, np.sin)}
    whole = mr.Heat(rng.random((70, 3)), **problem)
    whole.step(7)
    resumed = mr.Heat(whole.u, time=whole.time, **problem)
    assert whole.run(2.05) == resumed.run(2.05)
    assert np.array_equal(whole.u, resumed.u)


def test_the_forcing_and_dt_may_be_set_between_steps():
    heat = mr.Heat(shape=(4, 5), dt=1.0, f=2.0)
    heat.step()
    heat.f, heat.dt, heat.sides = 0.0, 0.5, [(mr.Neumann(3), mr.Neumann()), mr.Neumann()]
    heat.step()
    assert (heat.time, heat.content, heat.flux().sides[0][0]) == pytest.approx((1.5, 40 + 7.5, 15))
    heat.sides = None
    heat.step()
    assert heat.content == pytest.approx(47.5)


def test_a_side_that_is_changed_in_place_takes_effect():
    inflow = np.zeros(5)
    heat = mr.Heat(shape=(4, 5), dt=1.0, sides=[(mr.Neumann(inflow), mr.Neumann()), mr.Neumann()])
    heat.step()
    inflow[2] = 3
    heat.step()
    assert heat.content == pytest.approx(3)


def test_a_step_that_fails_changes_nothing():
    heat = mr.Heat(np.arange(9.0), dt=1.0, f=lambda t: np.nan if t > 1.5 else 0)
    heat.step()
    before = heat.u
    with pytest.raises(ValueError, match=r"at time 2: f is nan"):
        heat.step()
    heat.sides = mr.Dirichlet(100)
    with pytest.raises(ValueError, match="f is nan"):
        heat.step()
    assert heat.flux().sides == ((0, 0),)
    heat.f = lambda t: 1 / 0
    with pytest.raises(ZeroDivisionError):
        heat.step()
    assert heat.time == 1
    assert np.array_equal(heat.u, before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dt": 0}, "dt is 0"),
        ({"dt": np.nan}, "dt is nan"),
        ({"rho": [1, 0, 1]}, r"rho is 0 at \(1"),
        ({"c": -50}, "negative c"),
        ({"rho": -1}, "rho is -1"),
        ({"rho": [1, 1]}, "rho has the shape"),
        ({"initial": [0, np.inf, 0]}, r"initial u is inf at \(1"),
        ({"scheme": "crank-nicolson"}, "scheme is 'crank-nicolson'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        mr.Heat(**{"shape": 3, "dt": 1.0} | arguments)
