"""When two spellings name the same scene, city or column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

_APOSTROPHES_AND_INVISIBLES = re.compile("['\u2018\u2019\u200b\ufeff]")
_SEPARATORS = re.compile(r"[\s_\-\u2010-\u2015]+")
_GAP_NOT_BETWEEN_DIGITS = re.compile(r"(?<!\d) | (?!\d)")  # `room 1-1` is not `room 11`


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """Equal for `Shopping Mall`, `shopping_mall` and `ShoppingMall`, or `Xi'an` and `xian`."""
    folded = unicodedata.normalize("NFKC", label).casefold()
    words = _SEPARATORS.sub(" ", _APOSTROPHES_AND_INVISIBLES.sub("", folded))
    return _GAP_NOT_BETWEEN_DIGITS.sub("", words)


def unify_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map each label to the commonest spelling of its key; the first seen wins a tie."""
    counts = Counter(labels)
    chosen: dict[str, str] = {}
    for label, _ in counts.most_common():
        chosen.setdefault(label_key(label), unicodedata.normalize("NFC", " ".join(label.split())))
    return {label: chosen[label_key(label)] for label in counts}
