import csv
import errno
import json
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from edge import Classifier, HearsceneError
from edge.cli import main as hearscene
from edge.frontend import FrontEnd
from edge.manifest import Clip
from tests.edge.sounds import RATE, activity, room, write
from train import loop
from train.all import main
from train.features import load_excerpts


def same_weights(first, second):
    theirs = second.network().state_dict()
    return all(torch.equal(own, theirs[name]) for name, own in first.network().state_dict().items())


def stage_names(run):
    return [stage["name"] for stage in run.record.stages]


@pytest.fixture
def steps(monkeypatch):
    """Counts training steps; `steps.fail(at, error)` raises once, before that step."""

    class Steps:
        count, fault = 0, (None, None)

        def fail(self, at, error):
            self.count, self.fault = 0, (at, error)

    seen, seed = Steps(), loop._seed

    def counted(*arguments):
        seen.count += 1
        if seen.count == seen.fault[0]:
            raise seen.fault[1]
        seed(*arguments)

    monkeypatch.setattr(loop, "_seed", counted)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    return seen


def test_with_no_data_it_trains_on_synthetic_audio_and_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["--max-steps", "2"])
    said = capsys.readouterr().err
    assert all(part in said for part in ("synthetic", "--data", "pretrain is skipped"))
    assert len(list(tmp_path.glob("runs/edge-*/report.html"))) == 1


def test_the_seed_decides_the_model(train):
    first = train("a/run")
    assert same_weights(first, train("b/run"))
    assert not same_weights(first, train("c/run", seed=1))


@pytest.mark.parametrize(
    ("at", "error", "raised", "message"),
    [
        (4, KeyboardInterrupt(), KeyboardInterrupt, None),
        (10, OSError(errno.ENOSPC, "No space"), HearsceneError, "disk is full.*resumes"),
        (15, torch.OutOfMemoryError(), HearsceneError, "out of memory.*resumes"),
    ],
)
def test_a_stopped_run_resumes_to_the_same_result(train, steps, at, error, raised, message):
    whole = train("whole/run")
    total = steps.count
    steps.fail(at, error)
    with pytest.raises(raised, match=message):
        train("stopped/run")
    resumed = train("stopped/run")
    assert steps.count == total + 1
    assert same_weights(whole, resumed)
    assert resumed.record.stages == whole.record.stages


def test_a_nan_loss_stops_clearly_and_keeps_earlier_stages(train, steps):
    with pytest.raises(HearsceneError, match=r"NaN.*learning_rate"):
        train(changes={"pseudo_label": {"learning_rate": 1e30, "rounds": 1}})
    steps.count = 0
    run = train(changes={"pseudo_label": {"rounds": 1}})
    assert steps.count == 6 * (len(run.record.stages) - 1)


def test_a_finished_run_is_never_overwritten_and_a_variation_reuses_its_stages(train, steps):
    first, changes = train(), {"pseudo_label": {"rounds": 2}}
    steps.count = 0
    assert train().record == first.record
    with pytest.raises(HearsceneError, match="holds a finished run"):
        train(changes=changes)
    assert steps.count == 0
    variation = train("variation", changes)
    assert variation.record.stages[0] == first.record.stages[0]
    assert steps.count == 6 * (len(first.record.stages) - 1)


def test_a_refit_that_restarts_forgets_the_stages_before_it(train):
    still = {"stages": ["supervised"], "refit": {"length": 0.001}}
    onward = train("onward", still, max_steps=20)
    afresh = train("afresh", still | {"refit": {"length": 0.001, "restart": True}}, max_steps=20)
    for run, steps_seen in ((onward, 21), (afresh, 1)):
        assert run.network().norms[0].num_batches_tracked == steps_seen


def test_changed_audio_or_labels_reuse_nothing(train, corpus, tmp_path, steps):
    manifest = shutil.copytree(corpus.parent, tmp_path / "corpus") / corpus.name
    first = train("first", data=manifest)
    total, clip = steps.count, next(clip for clip in first.clips() if clip.label)
    write(clip.path, room(10))
    assert not same_weights(first, train("second", data=manifest))
    other = next(label for label in first.record.labels if label != clip.label)
    manifest.write_text(manifest.read_text().replace(f",{clip.label},", f",{other},", 1))
    train("third", data=manifest)
    assert steps.count == 3 * total


def test_huangs_stages_in_order_with_a_report_and_a_submission(train, corpus, tmp_path):
    for index in range(2):
        write(tmp_path / "other" / "tram" / f"{index}.wav", room(2, index))
    small = {"batch_size": 4, "crop_seconds": 1}
    changes = {
        "network": {"channels": [4, 4]},
        "frontend": {"sample_rate": 16_000, "high_hz": 8000, "bands": 16},
        "pretrain": small,
        "fixmatch": small | {"unlabelled_batch_size": 4},
        "pseudo_label": small,
    }
    test = corpus.with_name("test.csv")
    options = {"recipe": "icme2024", "pretrain": [tmp_path / "other"], "test": test}
    run = train(changes=changes, **options)
    expected = ["pretrain", "fixmatch", "pseudo_label", "refit-fixmatch", "refit-pseudo_label"]
    assert stage_names(run) == expected
    assert len(run.network().head.weight) == 4
    report = json.loads((run.folder / "report.json").read_text())
    assert "kept" in report["stages"][1]["curve"][-1]
    assert np.sum(report["test"]["confusion"]["counts"]) == report["test"]["clips"]
    with (run.folder / "predictions.csv").open() as ours, test.open() as given:
        pairs = list(zip(csv.DictReader(ours), csv.DictReader(given), strict=True))
    assert all(
        a["filename"] == b["filename"] and a["scene_label"] in run.record.labels for a, b in pairs
    )


def test_a_corpus_larger_than_the_recipe_expects_gets_more_steps(train, corpus):
    def trained(out, hours, **options):
        short = {"stages": ["supervised"], "supervised": {"steps": 2}, "refit": {"length": 2}}
        run = train(out, short | {"corpus_hours": hours}, max_steps=None, **options)
        return [stage["curve"][-1]["step"] for stage in run.record.stages], run.record.key

    hours = 48 * 10 / 3600
    as_written = trained("as written", math.inf)
    assert as_written[0] == [2, 4]
    assert trained("fits", 1.01 * hours) == as_written
    assert trained("thrice", hours / 3, unlabelled=[corpus.with_name("test.csv")])[0] == [6, 12]


def test_early_stopping_keeps_the_best_epoch(train):
    patient = {"steps": 500, "patience_epochs": 2, "batch_size": 16, "crop_seconds": 10}
    run = train(
        changes={"stages": ["supervised"], "supervised": patient, "refit": {"length": 0.01}},
        max_steps=None,
    )
    stage = run.record.stages[0]
    assert stage["curve"][-1]["step"] < 100
    assert stage["head"]["macro_accuracy"] == max(
        point.get("accuracy", 0) for point in stage["curve"]
    )


def test_a_student_learns_from_a_teacher_with_another_front_end(train):
    teacher = train("teacher", {"frontend": {"hop_samples": 320, "bands": 32}}, max_steps=40)
    changes = {"stages": ["distil"], "distil": {"label_weight": 0}}
    student = train("student", changes, teacher=[teacher.folder], max_steps=40)
    assert stage_names(student) == ["distil", "refit-distil"]
    assert student.record.validation["macro_accuracy"] > 0.7


def test_a_teacher_that_heard_the_validation_audio_is_refused(train):
    teacher = train("teacher", {"validation_share": 0})
    with pytest.raises(HearsceneError, match="validation recordings"):
        train("student", teacher=[teacher.folder])


@pytest.mark.parametrize("through", ["pretrain", "init"])
def test_a_teacher_that_heard_it_before_its_own_corpus_is_refused(train, corpus, through):
    prior = [corpus] if through == "pretrain" else train("donor").folder
    teacher = train("teacher", data=corpus.with_name("test.csv"), **{through: prior})
    with pytest.raises(HearsceneError, match="validation recordings"):
        train("student", teacher=[teacher.folder])


@pytest.mark.parametrize("through", ["teacher", "init"])
def test_a_test_set_that_another_run_heard_for_us_is_called_flattering(
    train, corpus, through, caplog
):
    test = corpus.with_name("test.csv")
    other = train("other", pretrain=[test]).folder
    train("clean", test=test)
    assert "flatters" not in caplog.text
    train("heir", test=test, **{through: [other] if through == "teacher" else other})
    assert "8 test recordings also appear in training" in caplog.text


def test_long_files_are_windowed_and_parts_of_them_labelled(train, tmp_path):
    write(tmp_path / "day.wav", np.r_[room(150), activity("cooking", 70, 0)])
    manifest = tmp_path / "day.csv"
    manifest.write_text("filename,scene_label,start,end\nday.wav,<b>,0,150\nday.wav,kitchen,150,\n")
    run = train(data=manifest)
    assert len(run.split(validated=False).labelled) == 5 + 2
    assert run.record.validation["unvalidated"] == ["<b>", "kitchen"]
    page = (run.folder / "report.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_a_profile_and_a_suggested_manifest_train_as_they_are(train, corpus, tmp_path):
    model = Classifier.load(profile=tmp_path / "profile")
    for kind in ("tv", "cooking"):
        model.enroll(kind, activity(kind, 12, 0), RATE)
    assert train("from profile", data=model.profile.folder).record.labels == ["cooking", "tv"]

    raw = tmp_path / "raw"
    for seed in range(4):
        write(raw / f"{seed}.wav", activity(("tv", "cooking")[seed % 2], 30, seed))
    hearscene(["suggest", str(raw), "--minutes", "1.5", "--out", str(tmp_path / "picked")])
    manifest = tmp_path / "picked" / "manifest.csv"
    header, *rows = manifest.read_text().splitlines()
    filled = [
        row.replace(",,", ",a," if "0.wav" in row or "2.wav" in row else ",b,", 1) for row in rows
    ]
    manifest.write_text("\n".join([header, *filled]))
    parts = train("from picks", data=manifest, unlabelled=[raw]).split(validated=True)
    assert len(parts.held_recordings) == 2
    assert not parts.held_recordings & {str(excerpt.clip.path) for excerpt in parts.unlabelled}


def test_unreadable_audio_is_named_before_training(tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    for name in ("bad.wav", "absent.wav"):
        with pytest.raises(HearsceneError, match=name):
            load_excerpts([Clip(tmp_path / name, name)], FrontEnd())


def test_two_processes_train_one_model(corpus, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    meet = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
    words = ["-m", "train.all", "--data", corpus, "--out", tmp_path / "run", "--max-steps", "24"]
    done = subprocess.run([*launch, *meet, *words], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Report:") == 1
    assert (
        json.loads((tmp_path / "run" / "report.json").read_text())["validation"]["macro_accuracy"]
        > 0.7
    )


@pytest.mark.parametrize("module", ["train.all", "export.onnx"])
def test_without_the_extra_the_install_command_is_named(module):
    code = f"import sys; sys.modules['torch'] = None; import {module}; {module}.main([])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert 'pip install ".[train]"' in done.stderr
