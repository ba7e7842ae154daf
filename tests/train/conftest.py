import pytest

from train.corpora.synthetic import generate
from train.request import Request, carry_out

TINY = {"network": {"channels": [8, 24], "width": 24, "embedding_size": 8}}


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("corpus"))


@pytest.fixture
def train(corpus, tmp_path):
    """A few steps of the default recipe on a tiny network."""

    def run(out="run", changes=None, **options):
        options = {"data": corpus, "max_steps": 6} | options
        return carry_out(Request(out=tmp_path / out, changes=TINY | (changes or {}), **options))

    return run
