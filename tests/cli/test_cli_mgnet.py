"""multirung mgnet, on whichever device it chooses."""

import gzip
import json
import re
import shlex
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from classifier import TINY, probabilities, stripes
from manual import ROOT, code_blocks

VERSION_1 = Path(__file__).resolve().with_name("version-1.mgnet")
SLIDES_TEST = "--depths 2,2,2 --channels 16 --recipe published --batch 32 --rate 0.05 --epochs 15 --drop-every 10"
UNALTERED = "--shift 0 --flip no"


def save_classes(folder, images, labels, names):
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        Path(folder, names[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(Path(folder, names[label], f"{index:03}.png"))


def test_digits(mgnet, learning_data):
    rows = (learning_data / "digits.csv").read_text().splitlines(keepends=True)
    Path("train.csv").write_text("".join(rows[:1347]))
    Path("test.csv").write_text("".join(rows[1347:]))
    trained = mgnet.json("train", "train.csv", "--shape", "1,8,8", "-o", "m", *f"{SLIDES_TEST} {UNALTERED}".split())
    assert trained["parameters"] == 23_898
    assert mgnet.json("evaluate", "m", "test.csv")["accuracy"] >= 0.95


def test_vowels_and_their_scores(mgnet, learning_data):
    train, test = learning_data / "vowels_train.csv", learning_data / "vowels_test.csv"
    trained = mgnet.json("train", train, "--shape", "12,32", "-o", "m", *f"{SLIDES_TEST} {UNALTERED}".split())
    assert trained["parameters"] == 8_953
    scores = mgnet.json("evaluate", "m", test)
    assert scores["accuracy"] >= 0.90

    p, labels = probabilities(mgnet, "m", test), np.loadtxt(test, delimiter=",", usecols=-1).astype(int)
    confusion = np.zeros((9, 9), int)
    np.add.at(confusion, (labels, p.argmax(1)), 1)
    assert scores["confusion"] == confusion.tolist()
    assert scores["accuracy"] == pytest.approx(np.mean(p.argmax(1) == labels))
    assert scores["balanced_accuracy"] == pytest.approx(np.mean(confusion.diagonal() / confusion.sum(1)))
    assert scores["loss"] == pytest.approx(-np.log(p[np.arange(len(p)), labels]).mean())
    areas = [np.mean(p[labels == c, c, None] > p[labels != c, c]) for c in range(9)]
    assert scores["auc"] == pytest.approx(np.mean(areas))


def test_a_folder_of_mixed_pictures_needs_no_option(mgnet, rng):
    names = ["=1+1", 'ünï, "x"', "007"]
    images, labels = stripes(rng, 150, (10, 12))
    save_classes("seen", images[:120], labels[:120], names)
    save_classes("unseen", images[120:], labels[120:], names)
    for index, path in enumerate(sorted(Path().glob("*/*/*.png"))[::4]):
        with Image.open(path) as image:
            other = image.resize((24 + index, 20 + index)).convert(["RGB", "CMYK", "L"][index % 3])
        other.save(path.with_suffix(".JPG"), "JPEG", quality=95)
        path.unlink()
    for litter in [".DS_Store", "007/._000.png", "007/Thumbs.db", "__MACOSX/007/._000.png", "README.txt"]:
        Path("seen", litter).parent.mkdir(parents=True, exist_ok=True)
        Path("seen", litter).write_text("litter")

    trained = mgnet.json("train", "seen", "-o", "m")
    assert (trained["samples"], trained["shape"], trained["classes"]) == (120, [1, 10, 12], sorted(names))
    assert (trained["training_samples"], np.sum(trained["validation"]["confusion"])) == (108, 12)
    assert mgnet.json("evaluate", "m", "unseen")["accuracy"] >= 0.9
    rows = mgnet.json("predict", "m", "unseen")["predictions"]
    assert np.mean([Path(row["sample"]).parent.name == row["class"] for row in rows]) >= 0.9

    cut = next(Path("seen").glob("007/*.JPG"))
    cut.write_bytes(cut.read_bytes()[:-40])
    Path("seen/007/empty.png").touch()
    message = mgnet.refusal("train", "seen", "-o", "other")
    assert f"{cut}: damaged JPEG" in message
    assert "seen/007/empty.png: the file is empty" in message


def test_pictures_are_seen_as_pillow_shows_them(mgnet, rng):
    base = Image.fromarray(rng.integers(256, size=(5, 6, 4), dtype=np.uint8)).resize((23, 17), Image.BICUBIC)
    Path("p").mkdir()
    for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]:
        base.convert(mode).save(f"p/{mode}.png")
    base.convert("RGB").resize((5, 4)).save("p/small.tif")
    base.convert("CMYK").save("p/inks.jpg")
    base.convert("RGB").save("p/on-its-side.tif", tiffinfo={0x0112: 6})
    base.convert("RGB").resize((400, 300)).save("p/large.jpg", progressive=True)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        base.convert("RGB").save(f"p/turned{orientation}.{'jpg' if orientation % 3 else 'png'}", exif=exif)

    def shown(path):
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image).convert("RGBA")
        flat = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
        return np.asarray(flat.resize((9, 8), Image.BILINEAR))

    np.save("shown.npy", [shown(path) for path in [*sorted(Path("p").iterdir()), "p/L.png"]])
    Image.fromarray(np.asarray(base.convert("L")) * np.uint16(257)).save("deep.png")
    ours, pillows = probabilities(mgnet, VERSION_1, "p", "deep.png"), probabilities(mgnet, VERSION_1, "shown.npy")
    assert np.abs(np.log(ours / pillows)).max() < 0.08  # The two may round a grey level apart.
    assert np.ptp(np.log(pillows[-9:-1]), axis=0).max() > 0.3  # The model can tell the orientations apart.


def interrupt(mgnet, arguments, number, saved_every):
    """Sends the signal once the run is under way. Returns its standard error."""
    command = mgnet.command(*arguments, "--save-every", saved_every)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stdout if line.startswith("epoch"))
        time.sleep(0.01)
        run.send_signal(number)
        message = run.communicate(timeout=60)[1]
    assert run.returncode == -number
    return message


def test_a_killed_or_stopped_run_resumes_to_the_same_file(mgnet, rng):
    images, labels = stripes(rng, 240, (3, 12, 12))
    np.savez("data.npz", x=images, y=labels)
    run = ("train", "data.npz", *TINY, "--epochs", 40, "--batch", 16, "--shift", 2, "--flip", "yes")
    mgnet.run(*run, "-o", "whole")

    shutil.copy(VERSION_1, "m")
    interrupt(mgnet, (*run, "-o", "m"), signal.SIGKILL, 0)
    assert "add --resume" in mgnet.refusal(*run, "-o", "m")
    assert "seed was 1, not 2" in mgnet.refusal(*run, "-o", "m", "--resume", "--seed", 2)
    assert "add --resume" in interrupt(mgnet, (*run, "-o", "m", "--resume"), signal.SIGINT, 1000)
    assert Path("m").read_bytes() == VERSION_1.read_bytes()
    assert mgnet.json("evaluate", "m.checkpoint", "data.npz")["samples"] == 240

    assert len(mgnet.json(*run, "-o", "m", "--resume")["epoch_seconds"]) < 40
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert not Path("m.checkpoint").exists()
    assert "its run is finished" in mgnet.refusal(*run, "-o", "m", "--resume")


def version_1_data():
    """What version-1.mgnet, a checkpoint, was trained on. It takes no random numbers, which NumPy may change."""
    sample, row, column, channel = np.ogrid[:48, :8, :9, :3]
    waves = np.sin((sample % 3 + 1) * (0.5 * column + 0.2 * row) + sample + channel) + (sample % 3 - 1) * (row - 4) / 4
    return {"x": np.round(128 + 60 * waves + 0.25).astype(np.uint8), "y": np.arange(48) % 3}


def test_a_checkpoint_of_version_1_resumes(mgnet):
    np.savez("data.npz", **version_1_data())
    shutil.copy(VERSION_1, "m.checkpoint")
    finished = mgnet.json("train", "data.npz", "-o", "m", *TINY, "--epochs", 60, "--batch", 16, "--resume")
    assert len(finished["epoch_seconds"]) < 60
    assert finished["validation"]["accuracy"] == 1


def test_other_units_and_divergence_are_reported(mgnet):
    data = version_1_data()
    np.savez("data.npz", x=data["x"] / 255, y=data["y"])
    assert "other units" in mgnet.json("evaluate", VERSION_1, "data.npz")["warning"]
    for last_step in [(), ("--epochs", 1, "--validation", 0)]:
        failed = mgnet.json("train", "data.npz", "-o", "m", *TINY, "--rate", 1e12, *last_step, status=1)
        assert "lower --rate, and begin again with --restart" in failed["error"]
        assert not Path("m").exists()


def test_the_report_names_the_label_column_and_an_untested_class(mgnet, rng):
    rows = np.column_stack([rng.random((29, 4)), np.arange(29) < 9])
    np.savetxt("t.csv", rows, delimiter=",", header="a,b,c,d,ill", comments="")
    run = ("train", "t.csv", "-o", "m", *TINY, "--epochs", 1)
    trained = mgnet.json(*run)
    assert trained["validation"]["balanced_accuracy"] is None
    assert "class '1' had too few samples" in trained["warning"]
    assert "labelled by the column 'ill'" in mgnet.run(*run).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train absent -o m --network vgg", "no network 'vgg'; choose among mgnet, resnet"),
        ("train data.npz -o data.npz", "it is an input"),
        ("train absent -o data.npz", "data.npz exists, and only a model is replaced"),
        ("train data.npz -o ''", "--output is empty"),
        ("train data.npz -o m --split test", "--split does not apply"),
        ("train data.npz -o m --label-column last", "--label-column does not apply"),
        ("train data.npz -o m --device cuda:99", "no device 'cuda:99'"),
        ("train data.npz -o m --network resnet --channels 4096 --depths 64,64,64,64", "GB of memory"),
        ("evaluate data.npz data.npz", "data.npz: it is not a safetensors file"),
    ],
)
def test_refusals(mgnet, arguments, cause):
    np.savez("data.npz", **{key.upper(): array for key, array in version_1_data().items()})
    assert cause in mgnet.refusal(*shlex.split(arguments))


def test_without_the_component_it_says_how_to_get_it(cli):
    shutil.copy(cli.path, "multirung")
    done = subprocess.run(["./multirung", "mgnet", "train", "x", "--json"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "make mgnet" in json.loads(done.stdout)["error"]
    assert b"libtorch" not in cli.path.read_bytes()


def write_stand_ins(rng):
    """A few samples under each name in the manual."""
    images, labels = stripes(rng, 12, (8, 8))
    for folder in ["photos", "more-photos"]:
        save_classes(folder, images, labels, ["cat", "dog", "eel"])
    Image.fromarray(images[0]).save("new.jpg")
    np.savetxt("signals.csv", np.column_stack([stripes(rng, 12, (12 * 32,))[0], labels]), "%d", ",")
    Path("fashion-mnist").mkdir()
    for part in ["train", "t10k"]:
        for name, array in [("images-idx3", images), ("labels-idx1", labels.astype(np.uint8))]:
            header = struct.pack(f">I{array.ndim}I", 0x800 + array.ndim, *array.shape)
            Path(f"fashion-mnist/{part}-{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
    records = np.column_stack([labels, labels, stripes(rng, 12, (3072,))[0]]).astype(np.uint8)
    for name in ["data_batch_1", "test_batch", "train", "test"]:
        path = Path("cifar-10-batches-bin" if "batch" in name else "cifar-100-binary", f"{name}.bin")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(records[:, int("batch" in name) :].tobytes())


def test_the_commands_of_the_manual_run(mgnet, rng):
    write_stand_ins(rng)
    text = "".join(code_blocks(ROOT / "docs/mgnet.md", "sh")).replace("/usr/share/datasets/", "")
    text = re.sub(r" --epochs \d+", "", text)
    commands = [shlex.split(line, comments=True)[2:] for line in text.splitlines() if line.startswith("multirung ")]
    assert len(commands) >= 8
    for command in commands:
        briefly = ("--channels", 4, "--epochs", 1) if command[0] == "train" else ()
        assert mgnet.json(*command, *briefly)["samples"] in (1, 12)
