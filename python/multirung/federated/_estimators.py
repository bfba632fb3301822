"""Estimators in scikit-learn's manner, which do not need it."""

import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._block import Comm
from .._files import replace_file
from ._runs import Options, Unfinished, Vector, on_ranks, result_of
from ._samples import column, label_text, labels_of, site_of_classes, site_of_values, unlabelled_site

Self = TypeVar("Self", bound="_Estimator")


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class _Estimator(Options, ABC):
    fit_intercept: bool = True
    equal_weights: bool = False
    clients: int = 1
    split: str = "even"

    @abstractmethod
    def _site(self, X: Any, y: ArrayLike) -> _core.Site: ...

    @abstractmethod
    def _loss(self) -> str: ...

    def fit(self: Self, X: Any, y: ArrayLike, sites: ArrayLike | None = None) -> Self:
        """Fits one table, whose rows are shared among `clients`, or else go by `sites`, which names each row's.

        X is an array, a SciPy sparse matrix or a data frame.

        Raises:
            Unfinished: If it does not converge. The estimator then holds the model of `result_`.
        """
        if sites is None:
            return self._fit(lambda: self._site(X, y).split(self.clients, self.split), None)
        places = np.unique(column("sites", sites), return_inverse=True)[1]
        return self._fit(lambda: self._site(X, y).group(places.tolist()), None)

    def fit_sites(self: Self, sites: Iterable[tuple[Any, ArrayLike]], comm: Comm | None = None) -> Self:
        """Fits an (X, y) for each client. With a communicator of mpi4py's, each rank gives its own."""
        return self._fit(lambda: [self._site(X, y) for X, y in sites], comm)

    def _fit(self: Self, make_sites: Callable[[], list[_core.Site]], comm: Comm | None) -> Self:
        task = self._loss(), bool(self.fit_intercept), bool(self.equal_weights)
        fields, message = on_ranks(comm, lambda ranks: _core.fit_sites(make_sites(), *task, self._core_options(ranks)))
        self.result_ = result_of(fields)
        self._adopt(fields["model"])
        if message is not None:
            raise Unfinished(message, self.result_)
        return self

    def _adopt(self, model: _core.LinearModel) -> None:
        self._fitted = model
        theta = model.theta().reshape(-1, model.features + model.has_intercept)
        theta.flags.writeable = False
        self.coef_: Vector = theta[:, : model.features]
        self.intercept_: Any = theta[:, -1] if model.has_intercept else np.zeros(len(theta))
        self.n_features_in_ = model.features
        vars(self).pop("feature_names_in_", None)
        if model.feature_names:
            self.feature_names_in_ = np.array(model.feature_names, object)

    @property
    def _model(self) -> _core.LinearModel:
        if not hasattr(self, "_fitted"):
            raise ValueError(f"this {type(self).__name__} is not fitted: call fit first")
        return self._fitted

    def _scores(self, X: Any) -> Vector:
        return self._model.scores(unlabelled_site(X))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model's file, whole or not at all. `load` and `multirung federate` read it."""
        replace_file(path, self._model.contents())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self: Self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        vars(self).update(parameters)
        return self

    def __repr__(self) -> str:
        usual = type(self)().get_params()
        chosen = [f"{name}={value!r}" for name, value in self.get_params().items() if repr(value) != repr(usual[name])]
        return f"{type(self).__name__}({', '.join(chosen)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        common = {"target_tags": TargetTags(required=True), "input_tags": InputTags(sparse=True)}
        if isinstance(self, Classifier):
            return Tags("classifier", classifier_tags=ClassifierTags(), **common)
        return Tags("regressor", regressor_tags=RegressorTags(), **common)


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Classifier(_Estimator):
    """Minimises the mean loss over all rows plus (l2 / 2) |coef|^2. scikit-learn's C is 1 / (l2 rows).

    Args:
        loss: "logistic", "softmax" or "hinge". By default logistic for two classes, and else softmax. Past two
            classes, the hinge sets each against the rest.
        fit_intercept: The intercept is not penalised.
        equal_weights: Weight each client alike, and not by its rows.
        clients: How many `fit` shares its rows among.
        split: "even" deals the rows in turn, and "label" sorts them first.
        method: "dualfl", or one of the others in docs/federated.md, which also has `l2`, `tol`, `max_rounds`, `step`,
            `local_steps`, `subspaces`, `seed`, `threads` and `callback`.

    Once fitted it has `classes_`, `coef_`, `intercept_`, `n_features_in_` and `result_`.
    """

    loss: str | None = None

    def _site(self, X: Any, y: ArrayLike) -> _core.Site:
        return site_of_classes(X, y)

    def _loss(self) -> str:
        return self.loss or ""

    def _adopt(self, model: _core.LinearModel) -> None:
        super()._adopt(model)
        self.classes_ = labels_of(model)

    def decision_function(self, X: Any) -> Vector:
        """A score for each class; or for two, one that is positive for the second."""
        scores = self._scores(X).reshape(-1, len(self.coef_))
        return np.diff(scores).ravel() if len(self.coef_) == 2 else scores.ravel() if len(self.coef_) == 1 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        places = self._model.predict(self._scores(X)).astype(np.intp)
        return self.classes_[places]

    @property
    def predict_proba(self) -> Callable[[Any], Vector]:
        """The probability of each of `classes_`. A hinge model has no such method."""
        if self.loss == "hinge":
            raise AttributeError("the hinge gives no probabilities: use decision_function, or the logistic loss")
        return lambda X: self._model.probabilities(self._scores(X)).reshape(-1, len(self.classes_))

    def score(self, X: Any, y: ArrayLike) -> float:
        """The accuracy."""
        pairs = zip(self.predict(X), column("y", y), strict=True)
        return float(np.mean([a == b or label_text(a) == label_text(b) for a, b in pairs]))


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Regressor(_Estimator):
    """Minimises half the mean squared error plus (l2 / 2) |coef|^2. The alpha of scikit-learn's Ridge is l2 rows.

    It takes the arguments of `Classifier`, but for `loss`.
    """

    def _site(self, X: Any, y: ArrayLike) -> _core.Site:
        return site_of_values(X, y)

    def _loss(self) -> str:
        return "squares"

    def _adopt(self, model: _core.LinearModel) -> None:
        super()._adopt(model)
        self.coef_, self.intercept_ = self.coef_[0], float(self.intercept_[0])

    def predict(self, X: Any) -> Vector:
        return self._scores(X)

    def score(self, X: Any, y: ArrayLike) -> float:
        """R^2."""
        return self._model.score(self._site(X, y))


def load(path: str | os.PathLike[str]) -> Classifier | Regressor:
    """The estimator in a file that `save` or `multirung federate fit` has written."""
    try:
        model = _core.LinearModel.parse(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
    estimator = Regressor() if model.loss == "squares" else Classifier(loss=model.loss)
    estimator.set_params(l2=model.l2, fit_intercept=model.has_intercept)._adopt(model)
    return estimator
