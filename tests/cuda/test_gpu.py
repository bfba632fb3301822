"""The GPU, real or emulated, against SciPy and the CPU. A bare GPU machine can run it: it needs no pytest."""

import os
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

import cases
import gpu
import multirung as mr
from array_libraries import IS_EMULATED, library
from manual import ROOT, code_blocks
from random_problems import random_problem
from reference import System, relative_error

# compute-sanitizer is as slow as the emulator.
IS_SLOW = IS_EMULATED or "UNDER_COMPUTE_SANITIZER" in os.environ


def setUpModule():
    try:
        mr.Solver(shape=1, device="cuda")
    except mr.DeviceError as error:
        raise unittest.SkipTest(str(error)) from None


def noise(shape, seed=0):
    return np.random.default_rng(seed).uniform(1, 2, shape)


class Answers(unittest.TestCase):
    def assert_as_on_the_cpu(self, **arguments):
        expected, found = (mr.solve(**arguments, device=device) for device in ("cpu", "cuda"))
        assert relative_error(found.u, expected.u) < 1e-7
        assert abs(found.iterations - expected.iterations) <= 1 + expected.iterations // 10
        assert found.fallback == expected.fallback
        return found

    def test_each_family_at_awkward_sizes(self):
        for family in cases.FAMILIES:
            sizes = (63, 130, 1025) if family.endswith("2d") else (17, 34, 131)
            for size in sizes[:2] if IS_SLOW else sizes:
                with self.subTest(family=family, size=size):
                    case = cases.make(family, size, seed=size)
                    u = self.assert_as_on_the_cpu(**case.arguments()).u
                    A, b = cases.assemble(case)
                    assert np.linalg.norm(b - A @ u[case.cells == cases.FREE]) <= 1e-8 * np.linalg.norm(b)

    def test_random_problems_against_a_direct_solve(self):
        for seed in range(45 if IS_SLOW else 300):
            with self.subTest(seed=seed):
                problem = random_problem(np.random.default_rng([seed, 6]), 1 + seed % 3)
                system = System(**problem)
                result = mr.solve(**problem, tol=1e-10, imbalance="remove", device="cuda")
                assert relative_error(result.u[system.free], system.solve()[system.free]) < 1e-7
                assert np.array_equal(result.u[~system.free], system.held[~system.free])

    def test_a_mostly_void_grid(self):
        self.assert_as_on_the_cpu(cells=noise((30, 31, 67)) > 1.93, f=noise((30, 31, 67), 1), imbalance="remove")

    def test_the_unfixed_bias_iterator(self):
        for family, size, model in [("lshape2d", 21, None), ("square2d", 21, "unet3"), ("cube3d", 9, "conv2-3d")]:
            with self.subTest(model=model):
                arguments = cases.make(family, size, seed=1).arguments()
                self.assert_as_on_the_cpu(**arguments, method="unfixed-bias", model=model)

    def test_waves(self):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", mr.WaveWarning)
            self.assert_as_on_the_cpu(f=noise((75, 90)), c=-0.03, sides=mr.Dirichlet(0))

    def test_every_run_has_the_same_bits_even_beside_another(self):
        arguments = cases.make("porous3d", 21 if IS_SLOW else 100, seed=1).arguments()
        with ThreadPoolExecutor(2) as pool:
            first, *others = pool.map(lambda _: mr.solve(**arguments, device="cuda").u, range(3))
        assert all(np.array_equal(first, other) for other in others)

    def test_tortuosity_and_the_tensor(self):
        pores = ~cases.rock(23, np.random.default_rng(1)) | (noise((23, 23, 23)) > 1.8)
        for measure in (mr.tortuosity, mr.conductivity_tensor):
            expected, found = (measure(pores, True, tol=1e-9, device=device).d_eff for device in ("cpu", "cuda"))
            assert np.max(expected) > 0
            assert relative_error(found, expected) < 1e-8

    def test_heat_steps(self):
        def run(device):
            sides = [mr.Periodic(), (mr.Dirichlet(np.sin), mr.Robin(2, 1))]
            heat = mr.Heat(noise((21, 34)), dt=3, rho=noise((21, 34), 1), f=np.cos, sides=sides, device=device)
            heat.run(7)
            return heat.u

        assert relative_error(run("cuda"), run("cpu")) < 1e-7

    def test_too_large_a_grid_is_refused(self):
        with self.assertRaisesRegex(mr.TooLargeError, "needs about 28000 GB.*cuda:0 has .* free of"):
            mr.Solver(shape=(10**4,) * 3, device="cuda")


class Benchmark(unittest.TestCase):
    def test_its_peers_solve_the_same_problems(self):
        bench = gpu.Bench("cpu" if IS_EMULATED else "cuda", repeats=1, most_iterations=5000)
        for family in ("square2d", "cube3d", "contrast3d"):
            *_, cg, fft = bench.row(family, cases.make(family, 18, seed=1), bandwidth=1e9)
            assert not cg.startswith("<")
            assert fft != "inexact"


class CuPyArrays(unittest.TestCase):
    name = "cupy"

    def setUp(self):
        stack = ExitStack()
        self.addCleanup(stack.close)
        self.gpu = stack.enter_context(library(self.name))
        if not self.gpu:
            self.skipTest(f"{self.name} is not installed")

    def test_the_answer_is_of_the_same_library_and_bits(self):
        k, f, cells = noise((19, 45)).astype(np.float32), noise((90, 19), 1), noise((19, 45), 2) > 1.1
        options = {"c": np.array(0.5), "device": "cuda"}
        expected = mr.solve(f.T[:, ::2], k=k, cells=cells, **options).u
        put = self.gpu.put
        u = mr.solve(put(f).T[:, ::2], k=put(k), cells=put(cells), **options | {"c": put(np.array(0.5))}).u
        assert type(u) is type(put(f))
        assert np.array_equal(self.gpu.get(u), expected)

    def test_a_solver_answers_where_its_arrays_lay(self):
        k, stack = noise((12, 21)), noise((2, 12, 21), 1)
        solver, on_cpu = mr.Solver(k=self.gpu.put(k), c=1, device="cuda"), mr.Solver(k=k, c=1)
        u = solver.solve(1.0, guess=solver.solve(2.0).u).u
        assert relative_error(self.gpu.get(u), np.ones(k.shape)) < 1e-7
        solver.update(c=self.gpu.put(k))
        on_cpu.update(c=k)
        batch, expected = solver.solve_many(self.gpu.put(stack)), on_cpu.solve_many(stack)
        assert relative_error(self.gpu.get(batch.u), expected.u) < 1e-7
        assert relative_error(solver.flux(batch[1].u).faces[0], on_cpu.flux(expected[1].u).faces[0]) < 1e-6

    def test_it_runs_on_the_current_stream(self):
        solver, f = mr.Solver(shape=(20, 30), c=1, device="cuda"), noise((20, 30))
        expected = solver.solve(f).u
        with self.gpu.other_stream():
            assert np.array_equal(self.gpu.get(solver.solve(self.gpu.put(f)).u), expected)

    def test_heat_and_tortuosity(self):
        values = noise((14, 25))
        heat = mr.Heat(self.gpu.put(values), dt=1, f=lambda t: self.gpu.put(t * values), device="cuda")
        on_cpu = mr.Heat(values, dt=1, f=lambda t: t * values)
        heat.sides, on_cpu.sides = ([mr.Dirichlet(v), mr.Neumann()] for v in (self.gpu.put(values[0]), values[0]))
        for each in (heat, on_cpu):
            each.step(2)
        assert relative_error(self.gpu.get(heat.u), on_cpu.u) < 1e-7
        for measure, array in [(mr.tortuosity, values > 1.2), (mr.effective_conductivity, values)]:
            assert abs(measure(self.gpu.put(array), device="cuda").tau / measure(array).tau - 1) < 1e-5

    def test_refusals_name_the_array(self):
        values = noise((5, 6))
        values[2, 3] = np.inf
        for arguments, message in [
            ({"f": self.gpu.put(values)}, 'f lies on a GPU.*device="cuda"'),
            ({"k": self.gpu.put(values), "device": "cuda"}, r"k is inf at \(2, 3\)"),
            ({"c": self.gpu.put(values.astype(np.float16)), "device": "cuda"}, "c has a dtype"),
        ]:
            with self.assertRaisesRegex(ValueError, message):
                mr.solve(**arguments)
        with self.assertRaisesRegex(ValueError, "mask lies on a GPU"):
            mr.Solver(shape=(5, 6)).flux(0.0).out_of(self.gpu.put(values))


class Manual(unittest.TestCase):
    def test_its_example_runs(self):
        with library("cupy"):
            exec(code_blocks(ROOT / "docs/gpu.md", "python")[0], {})


class TorchArrays(CuPyArrays):
    name = "torch"
