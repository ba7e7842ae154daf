import json

import numpy as np
import pytest
import soundfile

from edge.errors import HearsceneError, log
from edge.manifest import overlap
from edge.profile import AUDIO, FORMAT, RECORD, Profile
from tests.train import fake_corpora as fake
from train.corpora import load_corpus, merged_label, synthetic


@pytest.fixture
def warnings(monkeypatch):
    seen = []
    monkeypatch.setattr(log, "warning", lambda text, *values: seen.append(text % values))
    return seen


def values(corpus, field):
    return {getattr(clip, field) for clip in corpus.clips}


@pytest.mark.parametrize(
    ("build", "train_clips", "recordings", "test_clips"),
    [
        (lambda folder: fake.cas(folder, "apsipa"), 6, 3, 2),
        (lambda folder: fake.cas(folder, "icme"), 6, 6, 2),
        (lambda folder: fake.tau(folder, 2020), 4, 2, 2),
        (lambda folder: fake.tau(folder, 2022), 4, 2, 2),
        (fake.cochlscene, 4, 2, 2),
    ],
)
def test_official_corpora_keep_their_test_split_apart(
    tmp_path, build, train_clips, recordings, test_clips
):
    for folder in (build(tmp_path / "unpacked"), tmp_path):
        train, test = load_corpus(folder), load_corpus(folder, "test")
        assert (len(train.clips), len(test.clips)) == (train_clips, test_clips)
        assert len(values(train, "recording")) == recordings
        assert all(clip.path.is_file() for clip in train.clips + test.clips)
        assert not values(train, "path") & values(test, "path")


def test_the_icme_list_warns_and_points_to_the_apsipa_list(tmp_path, warnings):
    assert not load_corpus(fake.cas(tmp_path, "icme")).recordings_known
    assert "optimistic" in warnings[0]
    assert "APSIPA2025_GC_ASC_dev_metadata.csv" in warnings[0]
    corpus = load_corpus(fake.cas(tmp_path, "apsipa") / "ICME2024_GC_ASC_dev")
    assert corpus.recordings_known
    assert values(corpus, "label") == {"Bus", "Urban park", None}
    assert len(warnings) == 1


def test_cas_audio_without_its_list_names_the_list(tmp_path):
    fake.write_clips(tmp_path, "ICME2024_GC_ASC_dev/a.wav", "ICME2024_GC_ASC_eval/b.wav")
    with pytest.raises(HearsceneError, match=r"put APSIPA2025_GC_ASC_dev_metadata\.csv"):
        load_corpus(tmp_path)


def test_an_official_test_folder_is_refused_for_training(tmp_path):
    for folder in (
        fake.cas(tmp_path / "cas", "icme") / "ICME2024_GC_ASC_eval",
        fake.cochlscene(tmp_path / "cochl") / "Test",
        fake.tut(tmp_path / "TUT-acoustic-scenes-2016-evaluation"),
    ):
        assert load_corpus(folder, "test").clips
        with pytest.raises(HearsceneError):
            load_corpus(folder)


@pytest.mark.parametrize("within", ["", "evaluation_setup/fold1_train.csv"])
def test_tau_knows_places_cities_and_devices(tmp_path, within):
    corpus = load_corpus(fake.tau(tmp_path) / within)
    assert values(corpus, "recording") == {"lisbon-1000", "lyon-1001"}
    assert values(corpus, "location") == {"lisbon", "lyon"}
    assert values(corpus, "device") == {"a", "s1"}
    assert values(corpus, "label") == {"street_traffic"}


@pytest.mark.parametrize("within", ["", "meta.txt"])
def test_tut_groups_by_source_recording(tmp_path, within):
    corpus = load_corpus(fake.tut(tmp_path) / within)
    assert [clip.recording for clip in corpus.clips] == ["a001", "a001", "b002"]
    assert values(corpus, "label") == {"bus", "cafe/restaurant"}


def test_three_corpora_merge_into_twenty_classes():
    cas = "Bus,Airport,Metro,Restaurant,Shopping mall,Public square,Urban park,Traffic street,"
    cas += "Construction site,Bar"
    tau = "airport,bus,metro,metro_station,park,public_square,shopping_mall,street_pedestrian,"
    tau += "street_traffic,tram"
    cochl = "Bus,Cafe,Car,CrowdedIndoor,Elevator,Kitchen,Park,ResidentialArea,Restaurant,Restroom,"
    cochl += "Street,Subway,SubwayStation"
    assert len({merged_label(label) for label in f"{cas},{tau},{cochl}".split(",")}) == 20
    assert all(merged_label(label) == label for label in [*cas.split(","), "forest_path"])
    assert merged_label("SubwayStation") == merged_label("metro_station") == "Metro station"


def test_class_folders_may_have_a_scene_called_train(tmp_path, warnings):
    corpus = load_corpus(fake.write_clips(tmp_path, "train/1.wav", "bus/day 1/1.wav", "bus/2.wav"))
    assert [clip.label for clip in corpus.clips] == ["bus", "bus", "train"]
    assert len(values(corpus, "recording")) == 3
    assert "`recording` column" in warnings[0]


def test_train_and_test_folders_are_splits_not_scenes(tmp_path):
    fake.write_clips(tmp_path, "train/bus/1.wav", "train/park/1.wav", "test/bus/1.wav")
    train, test = load_corpus(tmp_path), load_corpus(tmp_path, "test")
    assert (values(train, "label"), values(test, "label")) == ({"bus", "park"}, {"bus"})
    assert overlap(train.clips, test.clips) == []


def test_a_flat_folder_is_unlabelled(tmp_path, warnings):
    assert values(load_corpus(fake.write_clips(tmp_path, "1.wav", "2.wav")), "label") == {None}
    assert not warnings


def test_a_folder_with_a_manifest_is_not_read_as_one_class(tmp_path):
    fake.write_clips(tmp_path, "audio/1.wav")
    (tmp_path / "labels.csv").write_text("filename,scene_label\naudio/1.wav,bus\n")
    with pytest.raises(HearsceneError, match=r"name the manifest to use: labels\.csv"):
        load_corpus(tmp_path)


def test_each_take_of_a_profile_is_a_recording(tmp_path):
    for label in ("kitchen", "kitchen", "garden"):
        with Profile(tmp_path).new_take() as take:
            fake.write_clips(take, AUDIO)
            (take / RECORD).write_text(json.dumps({"format": FORMAT, "label": label, "seconds": 1}))
    corpus = load_corpus(tmp_path)
    assert values(corpus, "label") == {"kitchen", "garden"}
    assert len(values(corpus, "recording")) == 3
    assert corpus.recordings_known


def test_reserved_labels_cannot_be_trained(tmp_path):
    fake.write_clips(tmp_path, "bus/1.wav", "Silence/1.wav")
    with pytest.raises(HearsceneError, match="'Silence', which is reserved"):
        load_corpus(tmp_path)


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(HearsceneError, match="nowhere: no such file"):
        load_corpus(tmp_path / "nowhere")


def test_the_synthetic_corpus_is_separable_and_written_once(tmp_path):
    train = load_corpus(synthetic.generate(tmp_path))
    test = load_corpus(tmp_path / "test.csv", "test")
    assert values(train, "label") == {*synthetic.SCENES, None}
    assert train.recordings_known
    assert overlap(train.clips, test.clips) == []
    for clip in test.clips:
        samples, rate = soundfile.read(clip.path)
        peak_hz = np.abs(np.fft.rfft(samples[:rate])).argmax()
        assert abs(np.log2(peak_hz / synthetic.SCENES[clip.label][0])) < 0.75

    def stamps():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.*")}

    before = stamps()
    synthetic.generate(tmp_path, seed=1)
    assert stamps() == before
