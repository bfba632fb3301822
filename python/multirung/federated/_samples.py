"""Arrays, sparse matrices and data frames as sites, and labels as the model's text."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core


def _features(X: Any) -> "NDArray[np.float64] | _core.Matrix":
    if hasattr(X, "tocsr"):
        from ..sparse._arrays import as_matrix

        return as_matrix(X, name="X")
    if np.ma.is_masked(X) or np.iscomplexobj(X):
        raise ValueError("X has masked or complex entries: give real numbers")
    array: NDArray[np.float64] = np.require(X, np.float64, ["C", "A", "E"])
    if array.ndim != 2:
        raise ValueError(f"X has shape {array.shape}: give a row for each sample")
    return array


def _names(X: Any) -> list[str]:
    columns = list(getattr(X, "columns", ()))
    return columns if all(isinstance(name, str) for name in columns) else []


def column(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"{name} has shape {array.shape}: give one value for each sample")
    return array.ravel()


def label_text(label: Any) -> str:
    """1.0 is the class 1, as it is in a file."""
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if is_whole else label)


def labels_of(model: _core.LinearModel) -> NDArray[Any]:
    texts = np.array(model.classes)
    if model.label_type == "boolean":
        return np.array([text == "True" for text in model.classes])
    if model.label_type == "number":
        numbers = np.array([int(text) if text.lstrip("-").isdigit() else float(text) for text in model.classes])
        return numbers if len(set(numbers)) == len(texts) else texts  # "07" and "7" are two classes.
    return texts


def unlabelled_site(X: Any) -> _core.Site:
    return _core.Site(_features(X), np.empty(0), [], "text", _names(X))


def site_of_values(X: Any, y: ArrayLike) -> _core.Site:
    return _core.Site(_features(X), np.array(column("y", y), np.float64), [], "text", _names(X))


def site_of_classes(X: Any, y: ArrayLike) -> _core.Site:
    labels = column("y", y)
    if labels.dtype == object:
        if any(label is None or label != label for label in labels):
            raise ValueError("y has missing labels: drop those samples")
        labels = np.array(labels.tolist())
    classes, places = np.unique(labels, return_inverse=True)
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("y has labels that are not finite: drop those samples")
    kind = "boolean" if classes.dtype == bool else "number" if classes.dtype.kind in "iuf" else "text"
    return _core.Site(_features(X), places.astype(np.float64), list(map(label_text, classes)), kind, _names(X))
