"""The hat and ReLU bases against the slides' formulas, as their errata correct them; the networks; and the plots."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from multirung import analysis

sizes = pytest.mark.parametrize("n", [1, 2, 16, 64])


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10 * abs(expected).max())


def assert_parallel(rows, expected):
    assert_close(rows * np.sign((rows * expected).sum(axis=1, keepdims=True)), expected)


def functions(activation, n, x):
    z = n * x - np.arange(n)[:, None]
    return np.maximum(z if activation == "relu" else 1 - abs(z - 1), 0)


def second_differences(n):
    return np.eye(n) - 2 * np.eye(n, k=1) + np.eye(n, k=2)


@sizes
def test_the_stiffness_matrices_are_each_others_inverse_in_reverse(n):
    hat, relu, h = analysis.basis("hat", size=n).matrix, analysis.basis("relu", size=n).matrix, 1 / n
    T = 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
    T[-1, -1] = 1
    A1 = n - np.maximum.outer(np.arange(n), np.arange(n))
    C, E, x = second_differences(n), np.eye(n)[::-1], np.linspace(0, 1, 301)
    assert_close(C @ functions("relu", n, x), functions("hat", n, x))
    assert_close(hat, T / h)
    assert_close(relu, A1 / h)
    assert_close(C @ (h * relu) @ C.T, T)
    assert_close(h * relu, E @ np.linalg.inv(T) @ E)
    assert_close(relu, E @ np.linalg.inv(hat) @ E / h**2)


@sizes
@pytest.mark.parametrize("activation", ["hat", "relu"])
def test_the_mass_matrices_are_the_integrals(activation, n):
    gauss = (np.arange(n)[:, None] + 0.5 + np.array([-1, 1]) / np.sqrt(12)).ravel() / n
    values = functions(activation, n, gauss)
    assert_close(analysis.basis(activation, "l2", size=n).matrix, values @ values.T / (2 * n))


@sizes
def test_the_eigenpairs_have_their_closed_forms(n):
    hat, relu = analysis.basis("hat", size=n), analysis.basis("relu", size=n)
    k = np.arange(1, n + 1)[:, None]
    t = 2 * k / (2 * n + 1)
    tau = 4 * np.sin((k - 0.5) * np.pi / (2 * n + 1)) ** 2
    xi = np.sin((k - 0.5) * np.pi * t.T)
    length = np.linalg.norm(xi[0])
    assert_close(hat.spectrum.eigenvalues, n * tau.ravel())
    assert_parallel(hat.modes, xi / length)
    assert_close(relu.spectrum.eigenvalues, n / tau[::-1].ravel())
    assert_close(xi[::-1, ::-1] @ relu.matrix, n / tau[::-1] * xi[::-1, ::-1])

    e = (-1) ** (n + k) * (np.sin(np.pi * t / 2) + np.sin((n - k + 0.5) * np.pi * t.T - np.pi * t / 2)) / tau[::-1]
    assert_close(xi[::-1, ::-1] @ functions("relu", n, k.T / n), e)
    assert_parallel(relu.modes[::-1], e / length)


def test_the_low_eigenvalues_tend_to_those_of_the_equation():
    exact = ((np.arange(1, 4) - 0.5) * np.pi) ** 2
    for n in 16, 64, 256:
        np.testing.assert_allclose(n * analysis.basis(size=n).spectrum.eigenvalues[:3], exact, rtol=1.5 / n)


@pytest.mark.parametrize(
    ("activation", "norm", "expected"),
    [
        ("hat", "h1", [437.698, 1708.66, 6740.68]),
        ("relu", "h1", [437.698, 1708.66, 6740.68]),
        ("hat", "l2", [3.97541, 3.99371, 3.99841]),
        ("relu", "l2", [2.78053e5, 4.29177e6, 6.70390e7]),
    ],
)
def test_the_condition_numbers(activation, norm, expected):
    found = [analysis.basis(activation, norm, size=n).spectrum.condition_number for n in (16, 32, 64)]
    assert [float(f"{number:.6g}") for number in found] == expected


@pytest.mark.parametrize("norm", ["h1", "l2"])
@pytest.mark.parametrize("activation", ["hat", "relu"])
def test_the_error_by_frequency_is_that_of_gradient_descent(activation, norm):
    basis = analysis.basis(activation, norm, size=16, steps=50)
    vectors = basis.modes @ second_differences(16) if activation == "relu" else basis.modes
    error, step = vectors.sum(axis=0), 1 / np.linalg.eigvalsh(basis.matrix)[-1]
    for amplitudes in basis.error.amplitudes:
        np.testing.assert_allclose(amplitudes, abs(vectors @ error), atol=1e-12)
        error -= step * basis.matrix @ error
    sign_changes = [np.diff(vector[abs(vector) > 1e-12] > 0).sum() for vector in vectors]
    assert sign_changes == list(range(16))


def test_hats_remove_oscillation_first_and_relus_remove_it_last():
    hat, relu = (analysis.basis(activation, steps=20).error.amplitudes[-1] for activation in ("hat", "relu"))
    assert (np.diff(hat) < 0).all()
    assert (np.diff(relu) > 0).all()


@pytest.mark.parametrize("optimiser", ["gd", "sgd", "adam"])
def test_a_network_has_the_bias_of_its_activation(optimiser):
    def errors(activation, problem, step):
        """In the lowest frequency and in the highest."""
        found = analysis.train_network(activation, problem, optimiser).error
        return found.amplitudes[found.steps == step][0, [0, -1]]

    low, high = errors("relu", "fit", 100)
    assert low < high / 3
    low, high = errors("relu", "poisson", 10)
    assert low < high / 2
    low, high = errors("hat", "poisson", 100)
    assert high < low / 5
    assert errors("hat", "fit", 1000).max() < 0.05


@pytest.mark.parametrize("problem", ["fit", "poisson"])
def test_a_networks_figures_are_those_of_its_values(problem):
    trained = analysis.train_network("relu", problem, frequencies=[2, 5], size=16, steps=50)
    x = np.linspace(0, 1, 65)
    wavenumbers = (np.arange(64)[:, None] + 0.5) * np.pi
    modes = np.sin(wavenumbers * x) / (wavenumbers if problem == "poisson" else 1)
    error = trained.u - (modes[1] + modes[4])
    misfits = np.diff(error) * 64 if problem == "poisson" else error[1:]
    assert trained.loss[-1] == pytest.approx(np.mean(misfits**2) / 2)
    assert_close(trained.error.amplitudes[-1], abs(np.linalg.solve(modes[:, 1:].T, error[1:]))[[1, 4]])
    assert_close(trained.answer, modes[1] + modes[4])
    assert problem == "fit" or trained.u[0] == 0


def test_the_seed_settles_the_training():
    first, again, other = (analysis.train_network(optimiser="sgd", steps=20, seed=seed).u for seed in (3, 3, 4))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"activation": "tanh"}, "use hat or relu"),
        ({"problem": "heat"}, "use fit or poisson"),
        ({"optimiser": "bfgs"}, "use gd, sgd or adam"),
        ({"size": 10**9}, "from 1 to 1024"),
        ({"frequencies": []}, "at least one"),
        ({"frequencies": [65]}, "frequencies has 65"),
        ({"frequencies": [2, 2]}, "different ones"),
        ({"rate": np.nan}, "rate must"),
        ({"optimiser": "gd", "batch": 4}, "use sgd"),
        ({"batch": 0}, "batch must"),
        ({"optimiser": "gd", "rate": 1e200}, "a lower rate"),
    ],
)
def test_bad_training_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        analysis.train_network(**arguments)


def test_each_result_plots_its_own_figures():
    def drawn(result, **options):
        return result.plot(Figure().subplots(), **options).lines[-1].get_ydata()

    basis, trained = analysis.basis(size=8, steps=20), analysis.train_network(steps=20)
    convergence = analysis.convergence(basis.matrix, "gauss-seidel")
    assert_close(drawn(basis), basis.error.amplitudes[:, -1])
    assert_close(drawn(basis.error, against="frequency", lines=[3]), basis.error.amplitudes[3])
    assert (drawn(basis.spectrum) == basis.spectrum.eigenvalues).all()
    assert (drawn(trained) == trained.error.amplitudes[:, -1]).all()
    assert (drawn(convergence) == convergence.factors.imag).all()
    with pytest.raises(ValueError, match="lines has 9"):
        drawn(basis.error, lines=[9])
