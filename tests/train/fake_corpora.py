"""Miniatures of the official corpora, laid out as they unpack."""

from pathlib import Path

import numpy as np
import soundfile

TAU_PLACES = {"fold1_train.csv": ["lisbon-1000", "lyon-1001"], "fold1_evaluate.csv": ["milan-7"]}


def write_clips(folder: Path, *names: str) -> Path:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, np.zeros(8_000), 8_000)
    return folder


def cas(folder: Path, edition: str) -> Path:
    """Six development clips (four labelled) from three recordings, and two evaluation clips."""
    for part, labels in {"dev": ["Bus", "Urban park", ""], "eval": [""]}.items():
        rows = [
            (f"{len(part) * 10 + number:032x}1_{take}", f"2023-06-1{number} 18:44:34", label)
            for number, label in enumerate(labels)
            for take in (1, 2)
        ]
        write_clips(folder / f"ICME2024_GC_ASC_{part}", *(f"{row[0]}.wav" for row in rows))
        if edition == "icme":
            name = "ICME2024_ASC_dev_label.csv" if part == "dev" else "ICME2024_ASC_eval.csv"
            text = "filename,scene_label\r\n" + "".join(f"{r[0]},{r[2]}\r\n" for r in rows)
        else:
            name = f"APSIPA2025_GC_ASC_{part}_metadata.csv"
            text = "\ufefffilename,location,record_time,scene_label\n"
            text += "".join(f"{r[0]},Xi'an,{r[1]},{r[2]}\n" for r in rows)
        (folder / name).write_bytes(text.encode())
    return folder


def tau(folder: Path, year: int = 2020) -> Path:
    """Each place is heard by two devices. Two places train and one tests."""
    meta = "filename\tscene_label\tidentifier\tsource_label\n"
    (folder / "evaluation_setup").mkdir(parents=True)
    for listing, places in TAU_PLACES.items():
        split = "filename\tscene_label\n"
        for place in places:
            for device in ("a", "s1"):
                name = f"audio/street_traffic-{place}-40000{'-0' * (year == 2022)}-{device}.wav"
                write_clips(folder, name)
                meta += f"{name}\tstreet_traffic\t{place}\t{device}\n"
                split += f"{name}\tstreet_traffic\n"
        (folder / "evaluation_setup" / listing).write_text(split)
    (folder / "meta.csv").write_text(meta)
    return folder


def cochlscene(folder: Path) -> Path:
    names = [
        f"{part}/{scene}/{scene}_user{user:04}_14976869_001.wav"
        for user, part in enumerate(("Train", "Val", "Test"))
        for scene in ("Bus", "SubwayStation")
    ]
    return write_clips(folder, *names)


def tut(folder: Path) -> Path:
    labels = {"a001_0_30": "bus", "a001_30_60": "bus", "b002_0_30": "cafe/restaurant"}
    write_clips(folder, *(f"audio/{name}.wav" for name in labels))
    rows = [f"audio/{name}.wav\t{label}\n" for name, label in labels.items()]
    (folder / "meta.txt").write_text("".join(rows))
    return folder
