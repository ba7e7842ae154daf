"""`hearscene doctor`: check everything that a listener needs, and say how to mend it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from edge.commands.options import add_json_option, add_model_options, load_classifier, print_json
from edge.errors import HearsceneError, describe
from edge.live.console import private_stderr
from edge.live.diagnosis import Finding, check_hum, check_level, check_system
from edge.live.options import add_microphone_options
from edge.live.recording import record
from edge.live.sources import portaudio
from edge.live.sources.shared import shared_microphone

RECORD_SECONDS = 3.0


def add_arguments(parser: ArgumentParser) -> None:
    add_microphone_options(parser)
    add_model_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    failed = []
    for finding in _examine(arguments):
        if arguments.json:
            print_json(asdict(finding))
        else:
            print(f"{finding.verdict:8}{finding.subject:12}{finding.detail}", flush=True)
            if finding.remedy:
                print(f"{'':20}To mend it, {finding.remedy}.")
        if finding.verdict == "failed":
            failed.append(finding.subject)
    if failed:
        raise HearsceneError(f"failed checks: {', '.join(failed)}")


def _examine(arguments: Namespace) -> Iterator[Finding]:
    yield check_system()
    profile = None
    try:
        model = load_classifier(arguments)
        profile = model.profile.folder
        model.self_test()
        yield Finding("model", "ok", f"{model.name} reproduces its stored test vector")
    except (HearsceneError, OSError, ImportError) as error:
        remedy = "install hearscene again, or export the bundle again if it is your own"
        yield Finding("model", "failed", describe(error), remedy)
    yield from _examine_microphone(arguments, profile)


def _examine_microphone(arguments: Namespace, profile: Path | None) -> list[Finding]:
    source = shared_microphone(arguments, profile, RECORD_SECONDS)
    loaded = Finding("PortAudio", "ok", "installed")
    try:
        with private_stderr():
            samples, rate = record(source, RECORD_SECONDS)
    except portaudio.PortAudioMissing:
        remedy = "run: sudo apt install libportaudio2"
        return [Finding("PortAudio", "failed", "not installed", remedy)]
    except HearsceneError as error:
        remedy = (
            "see `hearscene devices`, close other programs that record, "
            "and check that `groups` lists audio"
        )
        return [loaded, Finding("microphone", "failed", str(error), remedy)]
    opened = Finding("microphone", "ok", f"{rate} Hz, {samples.shape[1]} ch")
    return [loaded, opened, check_level(samples), check_hum(samples, rate)]
