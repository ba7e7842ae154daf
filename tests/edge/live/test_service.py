import os
import shutil
import subprocess
import sys

import pytest

from edge.cli import main
from edge.live.outputs.broker import PASSWORD_VARIABLE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
AWKWARD = ["--device", 'USB "mic" 100% $HOME\\\nUser=root', "--name=-x y", "--no-history"]


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.delenv("SUDO_USER", raising=False)
    monkeypatch.delenv(PASSWORD_VARIABLE, raising=False)


def unit(capsys, *options):
    main(["service", *options])
    return capsys.readouterr().out


def settings(text):
    return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)


def test_the_unit_waits_restarts_and_uses_this_users_profile(capsys, tmp_path, monkeypatch):
    import pwd

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    found = settings(unit(capsys, "--adapt", "--model", "bundle"))
    assert (found["User"], found["Restart"]) == (pwd.getpwuid(os.getuid()).pw_name, "always")
    assert "XDG_DATA_HOME=/data" in found["Environment"]
    assert f"listen --wait --changes --model={tmp_path}/bundle --adapt" in found["ExecStart"]


def test_under_sudo_it_runs_as_the_person_and_not_as_root(capsys, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setenv("SUDO_USER", "nobody")
    assert settings(unit(capsys))["User"] == "nobody"


def test_awkward_text_stays_one_word(capsys):
    assert settings(unit(capsys, *AWKWARD))["ExecStart"].endswith(
        r'"--device=USB \x22mic\x22 100%% $$HOME\x5c\x0aUser=root" --no-history "--name=-x y"'
    )


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit(capsys, tmp_path):
    path = tmp_path / "hearscene.service"
    path.write_text(unit(capsys, *AWKWARD, "--web"))
    result = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert result.returncode == 0
    assert "hearscene" not in result.stdout + result.stderr


def test_installing_writes_the_unit_starts_it_and_gives_the_link(capsys, tmp_path, monkeypatch):
    from edge.live import systemd

    calls = tmp_path / "calls"
    for name, script in {"sudo": 'exec "$@"', "systemctl": f'echo "$@" >> "{calls}"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(systemd, "UNIT_FOLDER", tmp_path)
    options = ["--web", "0.0.0.0", "--profile", str(tmp_path / "profile")]
    main(["service", "--install", *options])
    token = (tmp_path / "profile" / "web-token").read_text().strip()
    assert f"?token={token}" in capsys.readouterr().err
    assert (tmp_path / "hearscene.service").read_text() == unit(capsys, *options)
    assert calls.read_text().splitlines() == [
        "daemon-reload",
        "enable hearscene.service",
        "restart hearscene.service",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--device", "-"], "no stdin"),
        (["--web", "localhost:port"], "--web takes"),
        (["--mqtt", "me@localhost"], "--mqtt-password-file"),
    ],
)
def test_a_service_that_could_never_run_is_refused(capsys, monkeypatch, options, message):
    monkeypatch.setenv(PASSWORD_VARIABLE, "secret")
    with pytest.raises(SystemExit, match="1"):
        main(["service", *options])
    assert message in capsys.readouterr().err
