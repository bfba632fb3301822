"""The federated estimators, against scikit-learn's and SciPy's fits of the pooled rows."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import federated_cases as cases
from multirung.federated import Classifier, Regressor, Unfinished, load
from public_data import learning_folder
from reference import relative_error


def samples(seed, classes=2, rows=400, columns=6):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns)) * (rng.random((rows, columns)) < rng.choice([0.3, 1]))
    return X, np.argmax(X @ rng.standard_normal((columns, classes)) + rng.gumbel(size=(rows, classes)), axis=1)


@pytest.mark.parametrize("name", ["a9a", "mushrooms"])
@pytest.mark.parametrize(("l2", "intercept"), [(1e-3, False), (1e-4, True)])
def test_public_data_split_by_label(name, l2, intercept):
    X, y = cases.read(learning_folder(), name)
    ours = Classifier(l2=l2, fit_intercept=intercept, clients=10, split="label").fit(X, y)
    pooled = cases.pooled_logistic(X, y, l2, intercept)
    assert_allclose(np.c_[ours.coef_, ours.intercept_], np.c_[pooled.coef_, pooled.intercept_], rtol=0, atol=1e-5)
    assert ours.result_.rounds < 200


@pytest.mark.parametrize("seed", range(40))
def test_any_units_sites_and_penalty(seed):
    """Half the problems have features of wild scales and offsets, a constant one, and a copy of another."""
    rng = np.random.default_rng([seed, 1])
    X, y = samples(seed, classes=rng.choice([2, 2, 4]))
    l2, intercept = rng.choice([1, 1e-2, 1e-5]), seed % 4 != 1
    if seed % 2 == 0:
        X = np.c_[(X + 30 * rng.integers(2, size=6)) * 10.0 ** rng.integers(-3, 4, 6), np.full(len(X), 0.1), X[:, 0]]
    sites = [y, rng.geometric(0.4, len(y)), np.argsort(np.argsort(X[:, 0])) // 37, 0 * y][rng.integers(4)]
    given = sp.csr_array(X) if seed % 3 == 0 else X
    ours = Classifier(l2=l2, fit_intercept=intercept).fit(given, y, sites)
    means = X.mean(0) * intercept
    pooled = cases.pooled_logistic(X - means, y, l2, intercept)
    assert_allclose(ours.predict_proba(given), pooled.predict_proba(X - means), atol=1e-5)
    assert_allclose(ours.decision_function(given), pooled.decision_function(X - means), atol=1e-4)

    values = X @ (rng.standard_normal(X.shape[1]) / np.abs(X).max(0)) + rng.standard_normal(len(y)) + 1e4 * intercept
    ours = Regressor(l2=l2, fit_intercept=intercept).fit(given, values, sites)
    pooled = Ridge(l2 * len(y), fit_intercept=intercept, solver="svd").fit(X, values)
    assert_allclose(ours.predict(given), pooled.predict(X), rtol=0, atol=1e-5)
    assert ours.score(given, values) == pytest.approx(pooled.score(X, values))


@pytest.mark.parametrize("method", ["dualfl", "dualfl-published"])
def test_no_penalty(method):
    X, y = samples(0, classes=3)
    ours = Classifier(l2=0, clients=3, split="label", method=method).fit(X, y)
    pooled = LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cg").fit(X, y)
    assert_allclose(np.c_[ours.coef_, ours.intercept_], np.c_[pooled.coef_, pooled.intercept_], atol=1e-5)
    X = np.c_[X, X[:, 0] + X[:, 1], np.full(len(X), 7.3)]
    ours = Regressor(l2=0, clients=100, method=method).fit(X, y)
    assert_allclose(ours.predict(X), LinearRegression().fit(X, y).predict(X), atol=1e-6)


def test_separable_classes_need_a_penalty():
    X = samples(1)[0]
    ours = Classifier(l2=0, clients=4)
    with pytest.raises(Unfinished, match="separates the classes"):
        ours.fit(X, X[:, 0] > 0.1)
    assert ours.score(X, X[:, 0] > 0.1) == 1


@pytest.mark.parametrize(
    ("method", "l2"), [("dualfl", 0), ("dualfl", 1e-4), ("dualfl", 0.1), ("dualfl-published", 0.1)]
)
def test_the_hinge_s_gap_bounds_its_error(method, l2):
    X, y = samples(2)

    def objective(model):
        return np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0).mean() + l2 / 2 * np.sum(model.coef_**2)

    ours = Classifier(loss="hinge", l2=l2, clients=4, split="label", method=method).fit(X, y)
    least = objective(SVC(kernel="linear", C=1 / (l2 * len(y)), tol=1e-9).fit(X, y)) if l2 else cases.least_hinge(X, y)
    assert ours.result_.objective == pytest.approx(objective(ours), rel=1e-12)
    assert ours.result_.objective == pytest.approx(least, rel=1e-5)
    assert all(step.objective - least <= step.certificate * step.objective for step in ours.result_.history[10:])
    assert not hasattr(ours, "predict_proba")


def test_the_hinge_sets_each_class_against_the_rest(tmp_path):
    y = np.arange(200) % 4
    X = np.random.default_rng(7).standard_normal((200, 4)) + 2 * np.eye(4)[y]
    Classifier(loss="hinge", l2=0.01, clients=4, split="label", tol=1e-9).fit(X, y).save(tmp_path / "model")
    ours = load(tmp_path / "model")
    pooled = [SVC(kernel="linear", C=100 / len(y), tol=1e-6).fit(X, y == c) for c in range(4)]
    assert_allclose(ours.coef_, np.vstack([model.coef_ for model in pooled]), atol=1e-3)
    assert np.mean(ours.predict(X) == np.argmax([model.decision_function(X) for model in pooled], axis=0)) > 0.99


def test_wide_sparse_data_give_the_same_bits_on_any_number_of_threads():
    X, y = cases.wide(2000, 100_000)
    one, three = (Classifier(l2=1e-3, clients=4, split="label", threads=n).fit(X, y) for n in (1, 3))
    assert_array_equal(one.result_.theta, three.result_.theta)
    assert relative_error(one.coef_, cases.pooled_logistic(X, y, 1e-3, True).coef_) < 1e-5


class Frame(SimpleNamespace):
    """As much of a data frame as the estimators read."""

    def __array__(self, dtype=None, copy=None):
        return self.values


def test_sites_agree_on_classes_widths_and_the_order_of_columns():
    X, places = samples(3, classes=3)
    X[places == 0, -2:] = 0
    y = np.array(["pear", "=fig", 'a "b"\n'])[places]
    pooled = Classifier().fit(X, y)
    sites = [(sp.csr_array(X[places == j][:, : 4 if j == 0 else 6]), y[places == j]) for j in range(3)]
    assert_allclose(Classifier().fit_sites(sites).coef_, pooled.coef_, atol=1e-5)
    frames = [Frame(values=X[:99], columns="abcdef"), Frame(values=X[99:, ::-1], columns="fedcba")]
    named = Classifier().fit_sites(zip(frames, [y[:99], y[99:]], strict=True))
    assert_allclose(named.coef_, pooled.coef_, atol=1e-5)
    assert_array_equal(named.predict(frames[1]), pooled.predict(X[99:]))
    assert_array_equal(named.classes_, np.unique(y))


@pytest.mark.parametrize("labels", [[10, -2], [0.5, 2.0], [True, False], ["10", "9"], ["é", " x"]])
def test_labels_and_weights_survive_a_file_and_a_pickle(labels, tmp_path):
    X, places = samples(4)
    y = np.array(labels)[places]
    ours = Classifier().fit(X, y)
    ours.save(tmp_path / "model")
    for copy in (ours, load(tmp_path / "model"), pickle.loads(pickle.dumps(ours))):
        assert_array_equal(copy.classes_, np.unique(y), strict=True)
        assert_array_equal(copy.decision_function(X), ours.decision_function(X))
        assert copy.score(X, y) == np.mean(copy.predict(X) == y) > 0.6


def test_true_scores_as_1():
    X, y = samples(4)
    ours = Classifier().fit(X, y)
    assert ours.score(X, y == 1) == ours.score(X, y) > 0.6


def test_in_scikit_learn_s_pipelines_and_searches():
    X, y = samples(5)
    for estimator, scoring in [(Classifier(clients=3), "roc_auc"), (Regressor(clients=3), None)]:
        assert repr(clone(estimator)) == f"{type(estimator).__name__}(clients=3)"
        grid = {f"{type(estimator).__name__.lower()}__l2": [1e-3, 1e3]}
        search = GridSearchCV(make_pipeline(StandardScaler(), estimator), grid, scoring=scoring, error_score="raise")
        assert search.fit(X, y).predict(X).shape == y.shape


@pytest.mark.parametrize(
    ("options", "change", "words"),
    [
        ({"l2": -1}, {}, "l2 is -1"),
        ({"method": "adam"}, {}, "use one of dualfl"),
        ({"loss": "hinge", "method": "gd"}, {}, "needs a smooth loss"),
        ({"clients": 401}, {}, "from 1 to the 400 samples"),
        ({"step": 1}, {}, "takes no step"),
        ({"loss": "logistic"}, {"y": np.arange(400) % 3}, "use the loss 'softmax'"),
        ({}, {"y": np.ones(400)}, "every label is '1'"),
        ({}, {"y": np.linspace(0, 1, 400)}, "for a regression"),
        ({}, {"y": np.arange(399) % 2}, "400 samples and 399 labels"),
        ({}, {"y": [None, "a"] * 200}, "missing labels"),
        ({}, {"X": np.full((400, 2), np.nan)}, "feature 0 of sample 0 is nan"),
        ({"fit_intercept": False}, {"X": np.full((400, 2), 1e200)}, "overflows"),
    ],
)
def test_bad_input(options, change, words):
    with pytest.raises(ValueError, match=words):
        Classifier(**options).fit(**{**dict(zip("Xy", samples(6), strict=True)), **change})
