import pytest

from edge.labels import label_key, unify_spellings


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "Shopping Mall",
            "shopping_mall",
            " SHOPPING\u00a0 mall ",
            "ShoppingMall",
            "shopping-mall",
        ],
        ["Xi'an", "Xi\u2019an", "xian"],
        ["café", "cafe\u0301", "CAFÉ"],
        ["bus", "\uff42\uff55\uff53"],
    ],
)
def test_spellings_of_one_name_share_a_key(spellings):
    assert len({label_key(spelling) for spelling in spellings}) == 1


def test_different_names_keep_different_keys():
    names = ["metro", "metro station", "room 1-1", "room 11", "公园", "地铁", "cafe/restaurant"]
    assert len({label_key(name) for name in names}) == len(names)


def test_the_commonest_spelling_wins():
    assert set(unify_spellings(["BUS", "Bus", "Bus", "bus"]).values()) == {"Bus"}
