import pytest

from edge.errors import HearsceneError
from train.recipe import load_recipe


def test_a_recipe_extends_another(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "icme2024"\n[fixmatch]\nthreshold = 0.9')
    (tmp_path / "mine.toml").write_text(
        '\ufeffextends = "base.toml"\n[network]\nrfn = 0.5', "utf-8"
    )
    recipe = load_recipe(str(tmp_path / "mine.toml"))
    assert (recipe.fixmatch.threshold, recipe.fixmatch.unlabelled_weight) == (0.9, 0.5)
    assert (recipe.network.rfn, recipe.network.channels[-1]) == (0.5, 512)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[supervised]\nlearning_rat = 1", "learning_rat"),
        ('[supervised]\nsteps = "many"', r"supervised\.steps"),
        ('[supervised]\naugment = "absent"', "augment.absent"),
        ('stages = ["fixmatch"]', "needs `steps` or `epochs`"),
        ("[frontend]\nhigh_hz = 9000", "high_hz"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_wrong_recipe_names_its_file_and_key(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(f'extends = "edge"\n{text}')
    with pytest.raises(HearsceneError, match=rf"mine\.toml.*{cause}"):
        load_recipe(str(tmp_path / "mine.toml"))


def test_a_recipe_cannot_extend_itself(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "mine.toml"')
    with pytest.raises(HearsceneError, match="extends itself"):
        load_recipe(str(tmp_path / "mine.toml"))
