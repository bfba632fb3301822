"""multirung federate, against scikit-learn and against itself on files that say the same in other ways."""

import gzip
import shlex
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import federated_cases as cases
from manual import ROOT, code_blocks
from multirung.federated import Regressor, load

RNG = np.random.default_rng(0)
X = np.round(RNG.standard_normal((60, 3)), 2) * (RNG.random((60, 3)) < 0.7)
Y = np.where(X @ [2, -1, 1] + RNG.logistic(size=60) > 0, 1, -1)


def table(rows=slice(None), order=(0, 1, 2, 3), header=("a", "b", "c", "label"), separator=",", labels=Y):
    lines = [header] * bool(header) + [[*map(str, x), str(y)] for x, y in zip(X[rows], labels[rows], strict=True)]
    return "".join(separator.join(line[k] for k in order) + "\n" for line in lines)


def libsvm(rows=slice(None), first=1, label="{}", step=1):
    return "".join(
        " ".join([label.format(y), *[f"{k + first}:{value}" for k, value in enumerate(x) if value][::step]]) + "\n"
        for x, y in zip(X[rows], Y[rows], strict=True)
    )


def files(*texts):
    for number, text in enumerate(texts):
        Path(f"site{number}").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [f"site{number}" for number in range(len(texts))]


def test_the_manual_s_commands(cli, learning_data):
    Path("a9a.libsvm").symlink_to(learning_data / "a9a.libsvm")
    for name, rows in [("north", slice(20)), ("south", slice(20, 40)), ("east", slice(40, 50)), ("new", slice(50, 60))]:
        Path(f"{name}.csv").write_text(table(rows))
    commands = [
        shlex.split(line, comments=True) for line in "".join(code_blocks(ROOT / "docs/federated.md", "sh")).splitlines()
    ]
    outputs = [cli.run(*words[1:]).stdout for words in commands if words[0] == "multirung"]
    assert len(outputs) == 4
    features, labels = cases.read(learning_data, "a9a")
    pooled = cases.pooled_logistic(features, labels, 1e-3).coef_
    assert_allclose(load("a9a.model").coef_, pooled, rtol=0, atol=1e-5)
    objective = np.logaddexp(0, -labels * (features @ pooled[0])).mean() + 1e-3 / 2 * np.sum(pooled**2)
    assert cli.json("federate", "evaluate", "a9a.model", "a9a.libsvm")["objective"] == pytest.approx(
        objective, rel=1e-10
    )


SAME = {
    "header": [table()],
    "plain": [table(header=())],
    "spreadsheet": ["\ufeffMy data\r\n\r\n" + table(separator=";").replace(".", ",").replace("\n", "\r\n;;;\r\n")],
    "labels first": [table(order=(3, 0, 1, 2))],
    "y first": [table(order=(3, 0, 1, 2), header=("a", "b", "c", "y"))],
    "y between": [table(order=(0, 3, 1, 2), header=("a", "b", "c", "y"))],
    "coordinates": [table(order=(0, 1, 2, 3), header=("y", "x", "z", "kind"))],
    "two ids": [",id," + "".join(f"{k},{k}," * bool(k) + line for k, line in enumerate(table().splitlines(True)))],
    "reordered": [table(slice(9)), table(slice(9, None), order=(2, 3, 0, 1))],
    "a class each": [table(Y > 0, header=()), table(Y < 0, header=(), labels=Y * 1.0)],
    "libsvm": [libsvm()],
    "from 0": [libsvm(X[:, 0] == 0, first=0), libsvm(X[:, 0] != 0, first=0)],
    "narrow site": [libsvm(X[:, 2] == 0, label="{:+}"), libsvm(X[:, 2] != 0, label="{:.1f}")],
    "remarks": [
        "\ufeff# a, b\n\n" + libsvm(label="{} qid:3", step=-1).replace("\n", "#x 9:9\r\n", 1).replace("\n", " # 1:2\n")
    ],
    "packed": [gzip.compress(libsvm().encode())],
    "mixed": [libsvm(slice(30)), table(slice(30, None))],
}


@pytest.mark.parametrize("form", SAME)
def test_files_that_say_the_same(cli, form):
    sites = files(*SAME[form])
    report = cli.json("federate", "fit", *sites, "--l2", 0.01, "-o", "model")
    pooled = cases.pooled_logistic(X, Y, 0.01, True)
    assert report["classes"] == ["-1", "1"]
    assert_allclose(report["theta"], [*pooled.coef_[0], *pooled.intercept_], atol=1e-5)
    scores = [cli.json("federate", "evaluate", "model", site) for site in sites]
    assert sum(score["objective"] * score["samples"] for score in scores) / 60 == pytest.approx(report["objective"])


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["a,b,label\n1,2,x\n\n3,oops,y\n"], "site0: line 4: column 2 holds 'oops'"),
        ([table(), "a,b,c,label\n1,2,3,1\n1,2,3\n"], "site1: line 3: it has 3 cells"),
        (["a,label\n1,x\n2,NA\n"], "site0: line 3: the label is missing"),
        ([table(), table(header=("a", "b", "d", "label"))], "site1: it has no feature 'c'"),
        ([table(header=()), table(header=(), order=(0, 1, 3))], "site1: it has 2 features, and the model has 3"),
        ([table(), "1 1:1\n-1 4:1\n"], "site1: it has more features"),
        (["1 1:1\n-1 2:nan\n"], "site0: line 2: the value in '2:nan'"),
        (["1 1:1\n-1 2:1,5\n"], "site0: line 2: the value in '2:1,5'"),
        (["1 1:1\n-1 2:1 1:1 2:3\n"], "site0: line 2: the index 2 is there twice"),
        (["1 1:1\n-1 -2:1\n"], "site0: line 2: expected index:value"),
        (["1 1:1\n2:1\n"], "site0: line 2: the label is missing"),
        (["1 1:1\n1,2 2:1\n"], "site0: line 2: the label '1,2'"),
        (
            ["1 1:1\n-1 99999999999999999999999:1\n"],
            "site0: line 2: the index in '99999999999999999999999:1' is past the limit of 16777216",
        ),
        (["a,label\n1,x\n2,NULL\n"], "site0: line 3: the label is missing"),
        (["survived,age,sex\n" + "0,1.5,1\n1,2.5,0\n" * 3], "may be in the first column or the last"),
        (["1,1.5,1\n1,2.5,0\n", "2,1.5,1\n2,2.5,0\n"], "may be in the first column or the last"),
        (["age,class,survived\n" + "1.5,1,0\n2.5,3,1\n" * 3], "may be in the column 'class' or in 'survived'"),
        (["patient_id,label\n" + "".join(f"{k},{k // 3}\n" for k in range(6))], "'patient_id' seems to name the rows"),
        ([table(labels=np.arange(60) % 3 / 2)], "for a regression use the loss 'squares'"),
        ([table(labels=np.arange(60) % 25 * 3)], "for a regression use the loss 'squares'"),
        ([table(labels=Y > 0), table(labels=Y > 0).upper()], "site0 has the label 'False' and site1 has 'FALSE'"),
        ([table(labels=Y > 0), table(labels=Y.clip(0))], "site0 has the label 'False' and site1 has '0'"),
        ([table(), table(labels=Y.clip(0))], "site0 has the label '-1' and site1 has '0'"),
        ([""], "site0: the file is empty"),
        ([table().encode("utf-16")], "site0: it is UTF-16"),
    ],
)
def test_bad_files(cli, texts, words):
    assert words in cli.refusal("federate", "fit", *files(*texts), "-o", "model")


def test_a_large_index_costs_one_wide_round(cli):
    narrow, wide = (
        cli.json("federate", "fit", *files(text)) for text in (libsvm(), libsvm().replace(" 3:", " 500000:"))
    )
    assert [*wide["theta"][:2], *wide["theta"][-2:]] == narrow["theta"]
    assert wide["bytes"] < narrow["bytes"] + 1.01 * 2 * 8 * 500_000


def test_no_data_is_overwritten(cli):
    sites = files(table(slice(30)), table(slice(30, None)))
    assert "it is an input" in cli.refusal("federate", "fit", *sites, "-o", sites[0])
    assert "is not a federated model" in cli.refusal("federate", "fit", "-o", *sites)
    assert "is not a history" in cli.refusal("federate", "fit", sites[0], "-o", "model", "--history", sites[1])
    assert "are both" in cli.refusal("federate", "fit", *sites, "-o", "model", "--history", "./model")
    assert "given twice" in cli.refusal("federate", "fit", sites[0], f"./{sites[0]}")
    for _ in range(2):
        cli.run("federate", "fit", *sites, "-o", "model")
    assert "it is an input" in cli.refusal("federate", "predict", "model", sites[0], "-o", "model")
    assert "is not a list of predictions" in cli.refusal("federate", "predict", "model", sites[0], "-o", sites[1])
    for _ in range(2):
        cli.run("federate", "predict", "model", sites[0], "-o", "labels")


def test_truth_values_are_ones_and_zeros(cli):
    text = "FALSE,TRUE,a\nTRUE,FALSE,b\nTRUE,TRUE,a\nFALSE,FALSE,b\nTRUE,TRUE,b\n"
    words, numbers = files(text, text.replace("TRUE", "1").replace("FALSE", "0"))
    assert cli.json("federate", "fit", words)["theta"] == cli.json("federate", "fit", numbers)["theta"]


def test_predictions_take_the_model_s_columns_by_name(cli):
    header = "class", "b", "c", "out"
    rows = "".join(f"row {k},{c},{a},{b},\n" for k, (a, b, c) in enumerate(X))
    train, new = files(table(header=header), "name,c,class,b,out\n" + rows)
    cli.run("federate", "fit", train, "--label-column", "out", "-o", "model")
    assert cli.run("federate", "predict", "model", new).stdout.split() == list(map(str, load("model").predict(X)))
    assert "line 2: the label is missing" in cli.refusal("federate", "evaluate", "model", new)


def test_predictions_keep_their_labels_as_text(cli):
    labels = np.where(Y > 0, "=1+1", "no")
    train, new, bare = files(table(labels=labels), table(order=(2, 1, 0)), table(order=(0, 1, 2), header=()))
    cli.run("federate", "fit", train, "-o", "model")
    model = load("model")
    for data in (train, new, bare):
        assert cli.run("federate", "predict", "model", data).stdout.split() == model.predict(X).tolist()
    cli.run("federate", "predict", "model", new, "-o", "labels.csv", "--probabilities", "p.npy")
    assert set(Path("labels.csv").read_text().split()) == {'"\'=1+1"', "no"}
    assert_allclose(np.load("p.npy"), model.predict_proba(X), rtol=1e-14)


def test_a_regression_from_python(cli):
    values = X @ [1, 2, 3] + Y
    (data,) = files(table(labels=values, header=("a", "b", "c", "price")))
    model = Regressor(clients=3).fit(X, values)
    model.save("python.model")
    assert cli.json("federate", "predict", "python.model", data)["predictions"] == model.predict(X).tolist()
    assert "no column is headed 'target'" in cli.refusal("federate", "fit", data, "--loss", "squares")
    data = data, "--label-column", "price"
    assert cli.json("federate", "evaluate", "python.model", *data)["r2"] == model.score(X, values)
    report = cli.json("federate", "fit", *data, "--loss", "squares", "--clients", 3)
    assert report["theta"] == model.result_.theta.tolist()


def test_a_model_of_version_1(cli):
    text = Path(__file__).with_name("version-1.federated").read_text()
    data, model, cut, later = files(
        "height,width\n0,1\n1,0\n0,0\n", text, text[:-8], text.replace("model 1", "model 2")
    )
    assert cli.json("federate", "predict", model, data)["predictions"] == ["wide", "tall", 'a "small" one']
    assert load(model).predict([[1, 0]]) == ["wide"]
    assert "cut short" in cli.refusal("federate", "predict", cut, data)
    assert "version 2" in cli.refusal("federate", "predict", later, data)


def test_a_run_that_falls_short_keeps_its_last_model(cli):
    (data,) = files(table())
    report = cli.json("federate", "fit", data, "--clients", 3, "--max-rounds", 6, "-o", "model", status=1)
    assert (report["reason"], report["rounds"]) == ("max-rounds", 6)
    assert "Its model is in model" in report["error"]
    assert load("model").coef_[0].tolist() == report["theta"][:3]
    history = np.genfromtxt("model.history.csv", delimiter=",", names=True)
    assert history["objective"].tolist() == [step["objective"] for step in report["history"]]
    assert "did not converge" in cli.run("federate", "predict", "model", data).stderr


def test_a_converged_model_is_replaced_only_by_another(cli):
    fit = "federate", "fit", *files(table()), "-o", "model"
    cli.run(*fit)
    good = {path: path.read_text() for path in Path().glob("model*")}
    report = cli.json(*fit, "--method", "gd", "--step", 1e5, status=1)
    assert report["outputs"] == ["model.unfinished", "model.unfinished.history.csv"]
    assert all(path.read_text() == text for path, text in good.items())
    assert (report["reason"], report["theta"]) == ("diverged", [0] * 4)
    assert cli.json("federate", "evaluate", "model.unfinished", "site0")["objective"] == pytest.approx(np.log(2))
    cli.run(*fit, "--l2", 1)
    assert load("model").l2 == 1
    assert set(Path().glob("model*")) == good.keys()


def test_ctrl_c_saves_the_last_model(cli):
    endless = "--method", "fedavg", "--local-steps", 10_000
    with subprocess.Popen(
        cli.command("federate", "fit", *files(table()), "--clients", 3, "-o", "model", *endless)
    ) as child:
        while not Path("model.history.csv").exists() and child.poll() is None:
            time.sleep(0.01)
        before = len(Path("model.history.csv").read_text())
        child.send_signal(signal.SIGINT)
    assert child.returncode == -signal.SIGINT
    assert len(Path("model.history.csv").read_text()) > before
    assert load("model").score(X, Y) > 0.6
