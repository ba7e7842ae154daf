import shutil

from edge import Classifier
from edge.manifest import read_manifest
from export.build import export_bundle
from tests.edge.test_stored_formats import STORED
from train.run import load_run


def test_a_format_1_run_still_exports(corpus, tmp_path):
    (tmp_path / "corpus").symlink_to(corpus.parent)
    run = load_run(shutil.copytree(STORED / "run", tmp_path / "run"))
    export_bundle(run, tmp_path / "bundle", "fp32")
    model, clips = Classifier.load(tmp_path / "bundle"), read_manifest(corpus.with_name("test.csv"))
    assert sum(model.classify_file(c.path).scene == c.label for c in clips) >= 0.8 * len(clips)
