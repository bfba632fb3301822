"""Model files."""

import pickle

import numpy as np
import pytest

import multirung as mr
from iterator_reference import network
from manual import ROOT

TEXT = "multirung-model 1\nkind conv1\ntrained by guesswork # 1\ntheta 0.25\naxes 2\nkernel 1 2 3 4 5 6 7 8 -0.5\n"


def test_the_embedded_models_are_the_files_and_say_how_they_were_trained():
    files = sorted((ROOT / "models").glob("*.model"))
    assert sorted(mr.Model.names()) == sorted(["classical", *(file.stem for file in files)])
    for file in files:
        assert str(mr.Model(file.stem)) == file.read_text()
        assert "\ntrained multirung train " in file.read_text()
    assert str(mr.Model()) == str(mr.Model("cycle")) != str(mr.Model("classical"))


def test_every_weight_survives_a_file_and_a_pickle(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(20):
        kernels = (rng.uniform(-1, 1, (9, 3, 3, 3)) * 10.0 ** rng.integers(-30, 5, (9, 3, 3, 3))).astype(np.float32)
        theta = rng.random()
        network("unet2", theta, kernels).save(tmp_path / "m")
        model = pickle.loads(pickle.dumps(mr.Model(tmp_path / "m")))
        read = [line.split()[1:] for line in str(model).splitlines() if line.startswith("kernel")]
        assert np.array_equal(np.array(read, np.float32), kernels.reshape(9, 27))
        assert (model.kind, model.theta) == ("unet2", theta)
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@pytest.mark.parametrize(
    "edited",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\ufeff" + TEXT,
        TEXT.rstrip(),
        "# mine\n\n" + TEXT.replace("\n", "  \n\n  "),
        TEXT.replace("kernel 1 2", "kernel\t+1.0\t\t2e0").replace("0.25", ".25  # by hand"),
    ],
)
def test_an_editor_may_save_it_in_its_own_way(edited, tmp_path):
    (tmp_path / "m").write_bytes(edited.encode())
    assert str(mr.Model(tmp_path / "m")) == TEXT


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        *[
            ("-0.5", bad, f"line 6: kernel: '{bad}' is not a number")
            for bad in ("nan", "inf", "1e30", "0,5", "+-1", "+")
        ],
        (" -0.5", "", "line 6: kernel: it has 8 numbers, and needs 9"),
        ("conv1", "conv2", "conv2 has 2 lines 'kernel', and this has 1"),
        ("conv1", "conv99", "kind is 'conv99'"),
        ("model 1", "model 2", "reads version 1"),
        ("multirung-model 1\n", "", "it is not a model"),
        ("0.25", "1.5", "line 4: theta: it must lie between 0 and 1"),
        ("theta 0.25\n", "", "'theta' is missing"),
        ("axes 2", "axes 2\naxes 2", "line 6: axes: it is given twice"),
        ("axes 2", "axes 2\nbias 1", "line 6: bias: this kind of model has no such key"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(old, new, message, tmp_path):
    (tmp_path / "m").write_text(TEXT.replace(old, new))
    with pytest.raises(ValueError, match="m: ") as refusal:
        mr.solve(shape=(4, 4), method="unfixed-bias", model=tmp_path / "m")
    assert message in str(refusal.value)


def test_bytes_that_are_not_text_are_refused(tmp_path):
    for contents in (TEXT.encode("utf-16"), TEXT.encode().replace(b"-0.5", b"\xe9"), TEXT.encode() * 20000):
        (tmp_path / "m").write_bytes(contents)
        with pytest.raises(ValueError, match=r"m: (it is not a model|line 6|a model file is under 1 MB)"):
            mr.Model(tmp_path / "m")


def test_a_record_in_another_encoding_does_no_harm(tmp_path):
    (tmp_path / "m").write_bytes(TEXT.replace("guesswork", "Zoë").encode("latin-1"))
    mr.Model(tmp_path / "m").save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == (tmp_path / "m").read_bytes()
