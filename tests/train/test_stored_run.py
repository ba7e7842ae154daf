import shutil

import pytest

from edge import Classifier, HearsceneError
from edge.manifest import read_manifest
from export.build import export_bundle
from tests.edge.test_stored_formats import STORED
from train.request import Request, carry_out
from train.run import load_run


def test_a_format_1_run_still_exports(corpus, tmp_path):
    (tmp_path / "corpus").symlink_to(corpus.parent)
    run = load_run(shutil.copytree(STORED / "run", tmp_path / "run"))
    export_bundle(run, tmp_path / "bundle", "fp32")
    model, clips = Classifier.load(tmp_path / "bundle"), read_manifest(corpus.with_name("test.csv"))
    assert sum(model.classify_file(c.path).scene == c.label for c in clips) >= 0.8 * len(clips)


def test_a_run_of_other_settings_says_which_recipe_can_start_from_it(corpus, tmp_path):
    options = {"data": corpus, "init": STORED / "run", "out": tmp_path / "run", "max_steps": 2}
    with pytest.raises(HearsceneError, match="another front end") as refusal:
        carry_out(Request(**options))
    recipe = tmp_path / "mine.toml"
    recipe.write_text('extends = "edge"' + str(refusal.value).partition("extends yours:")[2])
    run = carry_out(Request(recipe=str(recipe), **options))
    assert run.record.recipe.network == load_run(STORED / "run").record.recipe.network
