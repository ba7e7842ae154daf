import json

import pytest

from edge.cli import main


@pytest.fixture
def command(capsys):
    """Runs `hearscene WORDS`; gives the exit status, stdout (parsed for --json) and stderr."""

    def run(*words):
        status = 0
        try:
            main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        out, errors = capsys.readouterr()
        parsed = [json.loads(line) for line in out.splitlines()] if "--json" in words else out
        return status, parsed, errors

    return run
