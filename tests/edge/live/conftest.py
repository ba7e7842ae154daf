import logging

import pytest

from edge import Classifier
from edge.errors import log


@pytest.fixture
def model(tmp_path):
    return Classifier.load(profile=tmp_path / "profile")


@pytest.fixture
def messages(monkeypatch):
    """What is logged, however an earlier command has set the logger up."""
    lines = []
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    monkeypatch.setattr(log, "handlers", [handler])
    level = log.level
    log.setLevel(logging.INFO)
    yield lines
    log.setLevel(level)
