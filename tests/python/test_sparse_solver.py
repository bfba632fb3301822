"""The black box for matrices keeps its promise on every route, against SciPy's LU refined in extended precision."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

import cases
import maxwell
import multirung as mr
import public_data
from multirung import sparse
from user_matrices import elasticity, network, poisson, triangles

METHODS = ["auto", "amg", "cholesky"]


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def exact(A, b):
    factors = splu(sp.csc_array(A), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    u, wide = np.zeros(len(b), np.longdouble), A.astype(np.longdouble)
    for _ in range(4):
        u += factors.solve((b - wide @ u).astype(float))
    return u.astype(float)


def distance(u, expected):
    return np.linalg.norm(u - expected) / np.linalg.norm(expected)


def check(A, b, **options):
    result = sparse.solve(A, b, **options)
    assert distance(result.u, exact(A, b)) <= 1e-6
    floor = 4e-16 * np.linalg.norm(abs(A) @ abs(result.u))
    assert np.linalg.norm(b - A @ result.u) <= 1e-8 * np.linalg.norm(b) + floor
    return result


def kinds(A, **options):
    return [level.kind for level in sparse.Solver(A, **options).levels]


def shuffled(A, rng):
    order = rng.permutation(A.shape[0])
    return A[order][:, order]


def scaled(A, factors):
    return sp.csr_array(sp.diags(factors) @ A @ sp.diags(factors))


def normalised(A):
    return scaled(A, A.diagonal() ** -0.5)


def jittered(shape, rng):
    points = np.indices(shape).reshape(len(shape), -1).T
    return points + rng.uniform(-0.3, 0.3, points.shape) * ((points > 0) & (points < np.array(shape) - 1))


def penalised(A):
    return A + sp.diags(1e30 * (np.arange(A.shape[0]) < 60))


# Each with the most iterations that multigrid may take.
DEFINITE = {
    "line": (lambda rng: poisson((30_000,)), 25),
    "square": (lambda rng: poisson((131, 97)), 16),
    "cube of elements": (lambda rng: poisson((19, 21, 17), elements=True), 16),
    "stretched": (lambda rng: poisson((90, 90), k=[1, 1e-4]), 25),
    "stretched elements": (lambda rng: poisson((90, 90), k=[1, 1e-3], elements=True), 25),
    "shuffled": (lambda rng: shuffled(poisson((250, 200)), rng), 20),
    "scaled": (lambda rng: scaled(poisson((90, 90)), 10 ** rng.uniform(-2, 2, 8100)), 40),
    "penalty": (lambda rng: penalised(poisson((60, 60), fixed=False)), 20),
    "triangles": (lambda rng: triangles(jittered((90, 90), rng))[90:, 90:], 20),
    "tetrahedra": (lambda rng: triangles(jittered((16, 16, 16), rng))[256:, 256:], 40),
    "elastic": (lambda rng: elasticity((50, 40))[0], 50),
    "plate": (lambda rng: poisson((50, 50)) @ poisson((50, 50)), 150),
    "mass": (lambda rng: abs(poisson((60, 60), elements=True)) + sp.identity(3600), 15),
    "diagonal": (lambda rng: sp.diags(10 ** rng.uniform(-5, 5, 3000)).tocsr(), 3),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", DEFINITE)
def test_matrices_of_many_kinds(name, method, rng):
    make, most = DEFINITE[name]
    A = make(rng)
    result = check(A, rng.standard_normal(A.shape[0]) + 1, method=method)
    assert result.iterations <= (3 if method == "cholesky" else most)
    assert result.nullity == 0


@pytest.mark.parametrize("family", cases.FAMILIES)
def test_the_families_run_on_graph_levels_in_few_iterations(family):
    A, b = cases.assemble(cases.make(family, 150 if family.endswith("2d") else 28, 3))
    assert check(A, b).iterations <= 18
    assert set(kinds(A)) == {"graph"}


PUBLIC = "1138_bus 494_bus LFAT5 ani4 bcsstk13 bcsstk14 nos6 pyamg_airfoil pyamg_bar pyamg_knot pyamg_unit_cube"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", [*PUBLIC.split(), "pyamg_local_disc_galerkin_diffusion"])
def test_public_matrices(name, method, rng):
    A = public_data.read(f"matrices/{name}").tocsr()
    check(A, rng.standard_normal(A.shape[0]), method=method)


@pytest.mark.parametrize("by_hiptmair_xu", [False, True])
def test_a_nearly_singular_matrix_is_solved_past_the_accuracy_of_a_plain_factorisation(by_hiptmair_xu):
    A, G, coordinates, b = (public_data.read(f"maxwell/{name}") for name in ("A", "G", "coords", "b"))
    B = sparse.hiptmair_xu(A, G, coordinates) if by_hiptmair_xu else None
    assert check(A.tocsr(), b.ravel(), preconditioner=B).iterations <= 10


def random_network(rng):
    """Islands of high conductance, some long links, and a few grounds."""
    shape = rng.integers(8, 20, 3) if rng.random() < 0.5 else rng.integers(20, 90, 2)
    lattice = sp.triu(poisson(shape), 1).tocoo()
    size, extra = lattice.shape[0], rng.integers(0, 200)
    first, second = (np.r_[ends, rng.integers(0, size, extra)] for ends in lattice.coords)
    k = np.where(rng.random(size) < rng.random(), 10 ** rng.uniform(0, 8), 1)
    A = network(first, second, (first != second) * 2 / (1 / k[first] + 1 / k[second]), size)
    return A + sp.diags(np.bincount(rng.integers(0, size, 3), minlength=size) * 10 ** rng.uniform(-2, 2))


@pytest.mark.parametrize("seed", range(30))
def test_random_networks(seed):
    rng = np.random.default_rng(seed)
    A = random_network(rng)
    A = shuffled(A, rng) if seed % 3 == 0 else A
    A = scaled(A, 10 ** rng.uniform(-1, 1, A.shape[0])) if seed % 4 == 0 else A
    check(A, rng.standard_normal(A.shape[0]) if seed % 2 else np.ones(A.shape[0]))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("of_matrix", "of_b"), [(1e-200, 1), (1e200, 1e200), (1, 1e-250), (1e-20, 1e250)])
def test_units_make_no_difference(method, of_matrix, of_b, rng):
    A, b = poisson((50, 50)), rng.standard_normal(2500)
    u = sparse.solve(of_matrix * A, of_b * b, method=method).u
    assert distance(u / (of_b / of_matrix), exact(A, b)) <= 1e-6


@pytest.mark.parametrize("seed", range(5))
def test_a_high_floor_does_not_hide_the_error_of_a_factorisation(seed):
    rng = np.random.default_rng(seed)
    A = poisson((20, 20), fixed=False) * 0.3 + 2.0**-42 * sp.identity(400)
    b = 1 + rng.standard_normal(400)
    shift = A.astype(np.longdouble).sum() / 400  # As it was rounded.
    result = sparse.solve(A, b)
    assert result.u.mean() == pytest.approx(b.mean() / shift, rel=1e-6)
    assert "nearly singular" in result.warning


def test_rigid_motions_speed_elasticity_up(rng):
    A, motions = elasticity((30, 7, 7))
    b = rng.standard_normal(A.shape[0])
    assert 1.5 * check(A, b, method="amg", near_null=motions).iterations < check(A, b, method="amg").iterations


def test_slow_multigrid_gives_way_to_a_factorisation_for_good(rng):
    A = triangles(rng.random((20_000, 2)))[1:, 1:]  # Slivers line its hull.
    b = rng.standard_normal(A.shape[0])
    solver = sparse.Solver(A)
    first, second = solver.solve(b), solver.solve(b)
    assert (first.method, second.method) == ("cholesky", "cholesky")
    assert "factorised" in first.fallback
    assert len(first.history) == first.iterations + 1
    assert second.iterations <= 3
    assert distance(first.u, exact(A, b)) <= 1e-6


@pytest.mark.parametrize("method", METHODS)
def test_sealed_blocks_have_zero_mean(method, rng):
    parts = [poisson((50, 60), fixed=False), poisson((9, 9)), sp.csr_array((2, 2)), triangles(rng.random((30, 2)))]
    A = shuffled(sp.block_diag(parts, format="csr"), rng)
    labels = connected_components(A != 0)[1]
    x = rng.standard_normal(A.shape[0])
    is_sealed = np.bincount(labels, A.sum(axis=1)) < 1e-9
    expected = x - (np.bincount(labels, x) / np.bincount(labels) * is_sealed)[labels]
    result = sparse.solve(A, A @ x, method=method)
    assert distance(result.u, expected) <= 1e-6
    assert result.nullity == result.sealed_regions == 4

    with pytest.raises(sparse.InconsistentError, match="not in its range"):
        sparse.solve(A, A @ x + is_sealed[labels], method=method)
    least_squares = sparse.solve(A, A @ x + is_sealed[labels], method=method, imbalance="remove")
    assert distance(least_squares.u, expected) <= 1e-6


def low_rank(rng):
    factor = rng.standard_normal((60, 40))
    return sp.csr_array(factor @ factor.T)


def nearly_dependent(rng):
    """Of the second difference. Grounding its last two unknowns leaves a far worse condition than it has."""
    difference = sp.csr_array(np.diff(np.eye(150), 2, axis=0))
    return 0.3 * difference.T @ difference


SINGULAR = {
    "free body": lambda rng: elasticity((6, 5, 4), clamped=False)[0],
    "scaled laplacian": lambda rng: scaled(poisson((20, 20), fixed=False), rng.uniform(1, 9, 400)),
    "curl curl": lambda rng: maxwell.cube(5).stiffness,
    "low rank": low_rank,
    "many scaled parts": lambda rng: normalised(sp.kron(sp.identity(100), poisson((4,), fixed=False))),
    "nearly dependent": nearly_dependent,
    "zero": lambda rng: sp.csr_array((5, 5)),
    "public": lambda rng: public_data.read("matrices/pyamg_unit_square").tocsr(),
}


@pytest.mark.parametrize("name", SINGULAR)
def test_a_singular_matrix_gives_the_answer_of_least_norm(name, rng):
    A = SINGULAR[name](rng)
    b = rng.standard_normal(A.shape[0])
    inverse, rank = scipy.linalg.pinvh(A.toarray(), rtol=1e-11, return_rank=True)
    with pytest.raises(sparse.InconsistentError):
        sparse.solve(A, b)
    for result in sparse.solve(A, b, imbalance="remove"), sparse.solve(A, A @ (inverse @ b)):
        assert result.nullity == len(b) - rank
        assert np.linalg.norm(result.u - inverse @ b) <= 1e-6 * np.linalg.norm(inverse @ b)


def test_given_null_vectors_serve_multigrid_too(rng):
    A, motions = elasticity((12, 9, 8), clamped=False)
    x = rng.standard_normal(A.shape[0])
    result = sparse.solve(A, A @ x, near_null=motions, method="amg")
    assert result.nullity == 6
    assert distance(result.u, x - motions @ np.linalg.lstsq(motions, x)[0]) <= 1e-6


def test_a_null_space_too_large_to_store(rng):
    A = maxwell.cube(12).stiffness
    b = A @ rng.standard_normal(A.shape[0])
    assert distance(A @ sparse.solve(A, b).u, b) <= 1e-8
    with pytest.raises(sparse.InconsistentError, match="1331 null vectors"):
        sparse.solve(A, rng.standard_normal(len(b)))


@pytest.mark.parametrize("options", [{"preconditioner": "jacobi"}, {"preconditioner": "exact"}, {"method": "amg"}])
def test_an_iterate_that_runs_off_along_a_hidden_null_vector_is_no_success(options, rng):
    A = normalised(poisson((12, 12, 12), fixed=False))
    with pytest.raises(sparse.InconsistentError, match="runs off"):
        sparse.solve(A, rng.standard_normal(A.shape[0]), **options)


@pytest.mark.parametrize("additive", [False, True])
def test_a_conductor_in_air(additive, rng):
    cube = maxwell.cube(10)
    middles = abs(cube.gradient) @ cube.coordinates / 2
    A = cube.stiffness + scaled(cube.mass, 1.0 * (abs(middles - 0.5) < 0.25).all(axis=1))
    b = A @ rng.standard_normal(A.shape[0])
    B = sparse.hiptmair_xu(A, cube.gradient, cube.coordinates, additive=additive)
    result = sparse.solve(A, b, preconditioner=B)
    assert distance(A @ result.u, b) <= 1e-8
    assert result.iterations <= (40 if additive else 12)


def test_the_levels_of_a_graph_with_hubs_stay_sparse(rng):
    later = np.repeat(np.arange(1, 20_000), 3)
    earlier = (later * rng.random(len(later)) ** 3).astype(int)
    A = normalised(network(later, earlier, np.ones(len(later)), 20_000)) + 0.1 * sp.identity(20_000)
    b = rng.standard_normal(20_000)
    solver = sparse.Solver(A)
    assert distance(A @ solver.solve(b).u, b) <= 1e-8
    assert sum(level.bytes for level in solver.levels) <= 3 * solver.levels[0].bytes


@pytest.mark.parametrize("seed", range(14))
def test_lines_that_are_barely_tied_together(seed):
    A = sp.csr_array(sp.kronsum(poisson((70,), fixed=False), 1e-9 * poisson((70,))))
    check(A, A @ np.random.default_rng(seed).standard_normal(4900))


def test_a_singular_matrix_in_single_precision(rng):
    A = triangles(jittered((70, 70), rng)).astype(np.float32)
    b = rng.standard_normal(A.shape[0])
    with pytest.raises(sparse.InconsistentError):
        sparse.solve(A, b)
    for result in sparse.solve(A, b - b.mean()), sparse.solve(A, b, imbalance="remove"):
        assert distance(A @ result.u, b - b.mean()) <= 1e-8


INDEFINITE = {
    "shifted": lambda: poisson((80, 80)) - 0.05 * sp.identity(6400),
    "shifted and large": lambda: poisson((45, 45, 45)) - 0.1 * sp.identity(45**3),
    "one bad row": lambda: poisson((80, 80)) - sp.diags(3.0 * (np.arange(6400) == 3240)),
    "saddle": lambda: sp.bmat([[poisson((9, 9)), np.ones((81, 1))], [np.ones((1, 81)), None]]),
    "both signs": lambda: sp.diags([1.0, -1.0]),
    "vanishing pivot": lambda: np.array([[1.0, 1, 1], [1, 1, -1], [1, -1, 9]]),
    "public": lambda: public_data.read("matrices/formats/jagmesh7"),
}


@pytest.mark.parametrize("name", INDEFINITE)
def test_an_indefinite_matrix_is_refused(name, rng):
    A = INDEFINITE[name]()
    with pytest.raises(ValueError, match="indefinite"):
        sparse.solve(A, rng.standard_normal(A.shape[0]))


@pytest.mark.parametrize(("i", "j"), [(7, 50), (50, 7), (7, 8)])
def test_one_unsymmetric_entry_is_named(i, j):
    A = poisson((9, 9)).tolil()
    A[i, j] = -1e-3
    A[2, 70] = 1e-30  # It has no mirror image either, but is harmless.
    with pytest.raises(ValueError, match=rf"not symmetric.*A\[{i}, {j}\] is -0.001"):
        sparse.solve(A, np.ones(81))


def test_a_negated_matrix_is_told_the_remedy():
    with pytest.raises(ValueError, match="solve -A u = -b"):
        sparse.solve(-poisson((9, 9)), np.ones(81))


def test_a_useless_preconditioner_is_blamed():
    with pytest.raises(mr.ConvergenceError, match="preconditioner"):
        sparse.solve(poisson((9, 9)), np.ones(81), preconditioner=sp.diags(np.arange(81) % 2.0))


@pytest.mark.parametrize("shape", [(300, 250), (31, 29, 30)])
@pytest.mark.parametrize("route", [{}, {"method": "cholesky"}, {"method": "amg", "near_null": True}], ids=str)
def test_no_bit_depends_on_the_threads(shape, route, rng):
    A = poisson(shape)
    b = rng.standard_normal(A.shape[0])
    options = route | ({"near_null": np.ones(len(b))} if "near_null" in route else {})
    one, three = (sparse.solve(A, b, threads=threads, **options).u for threads in (1, 3))
    assert np.array_equal(one, three)
    assert distance(A @ one, b) <= 1e-8
