"""The systemd unit that keeps a listener running."""

import os
import pwd
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import edge
from edge.errors import HearsceneError

UNIT = "hearscene.service"
UNIT_FOLDER = Path("/etc/systemd/system")
TEMPLATE = """\
[Unit]
Description=hearscene acoustic scene sensor
After=network.target sound.target
StartLimitIntervalSec=0

[Service]
User={user}
SupplementaryGroups=audio
Environment={environment}
WorkingDirectory={folder}
ExecStart={command}
Restart=always
RestartSec=5
TimeoutStopSec=5
StandardOutput=journal
StandardError=journal
SyslogIdentifier=hearscene
NoNewPrivileges=true
ProtectSystem=full

[Install]
WantedBy=multi-user.target
"""


def under_sudo() -> bool:
    return os.geteuid() == 0 and os.environ.get("SUDO_USER", "root") != "root"


def unit_text(listen_words: Sequence[str]) -> str:
    """A unit that runs `listen` as the person who is running this, even through sudo."""
    try:
        user = pwd.getpwnam(os.environ["SUDO_USER"]) if under_sudo() else pwd.getpwuid(os.getuid())
    except KeyError as error:
        raise HearsceneError(f"the service has no account to run as: {error.args[0]}") from None
    # On a desktop the default microphone is behind the sound server in this folder.
    environment = [f"XDG_RUNTIME_DIR=/run/user/{user.pw_uid}"]
    if not under_sudo() and (data := os.environ.get("XDG_DATA_HOME")):
        environment.append(f"XDG_DATA_HOME={data}")  # it decides where the default profile is
    arguments = [_quote(word).replace("$", "$$") for word in ("listen", *listen_words)]
    return TEMPLATE.format(
        user=user.pw_name,
        environment=" ".join(map(_quote, environment)),
        # From here `-m edge` finds this very package, installed or not.
        folder=str(Path(edge.__file__).parents[1]).replace("%", "%%"),
        command=" ".join([_quote(sys.executable), "-m edge", *arguments]),
    )


def install(text: str) -> None:
    """Write the unit, start it, and start it at every boot."""
    _as_root("install", "--mode=644", "/dev/stdin", str(UNIT_FOLDER / UNIT), stdin=text)
    _as_root("systemctl", "daemon-reload")
    _as_root("systemctl", "enable", UNIT)
    _as_root("systemctl", "restart", UNIT)


def _as_root(*command: str, stdin: str = "") -> None:
    words = command if os.geteuid() == 0 else ("sudo", *command)
    if subprocess.run(words, input=stdin, text=True).returncode:
        raise HearsceneError(f"`{' '.join(words)}` failed")


def _quote(word: str) -> str:
    """One literal word in systemd's syntax, where % starts a specifier."""
    escaped = "".join(
        f"\\x{ord(character):02x}" if character in '"\\\x7f' or character < " " else character
        for character in word.replace("%", "%%")
    )
    plain = all(character.isalnum() or character in "-_=/.:@" for character in word)
    return word if plain and word else f'"{escaped}"'
