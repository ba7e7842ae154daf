"""A hearscene command in a process of its own."""

import json
import subprocess
import sys
import threading
from pathlib import Path

from tests.edge.live.waiting import PATIENCE_SECONDS, until

ROOT = Path(__file__).parents[4]


class Running:
    def __init__(self, words, environment=None, read_stdout=True):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "edge", *map(str, words)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=ROOT,
        )
        self.out, self.err = [], []
        pipes = [(self.process.stderr, self.err)] + [(self.process.stdout, self.out)] * read_stdout
        self._readers = [threading.Thread(target=_read, args=pipe, daemon=True) for pipe in pipes]
        for reader in self._readers:
            reader.start()

    @property
    def json(self):
        return [json.loads(line) for line in self.out]

    def feed(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def says(self, text):
        return until(lambda: next((line for line in self.err if text in line), None))

    def predicts(self, wanted=lambda line: True):
        """The first prediction from now on that is wanted."""
        seen = len(self.out)
        return until(lambda: next(filter(wanted, self.json[seen:]), None))

    def wait(self):
        status = self.process.wait(PATIENCE_SECONDS)
        for reader in self._readers:
            reader.join()
        assert not any("Traceback" in line for line in self.err), self.err
        return status

    def stop(self, number):
        self.process.send_signal(number)
        return self.wait()


def _read(pipe, lines):
    for line in pipe:
        lines.append(line.decode().rstrip("\n"))
