"""What the classifier answers."""

from dataclasses import dataclass
from typing import Any

UNKNOWN = "unknown"
SILENCE = "silence"
RESERVED_LABELS = (UNKNOWN, SILENCE)


def best_scene(scores: dict[str, float]) -> str:
    return max(scores, key=scores.__getitem__)


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of one steady scene, in seconds from the start of the stream."""

    label: str
    start: float
    end: float
    confidence: float


@dataclass(frozen=True, slots=True)
class Prediction:
    label: str  # a scene, `unknown` or `silence`
    confidence: float
    scores: dict[str, float]  # every known scene; sums to one
    seconds: float  # audio heard so far
    level_db: float  # RMS in dBFS: of a stream's last second, or of a whole clip
    segment: Segment | None = None  # a stream's steady scene, once it has settled

    @property
    def scene(self) -> str:
        """The best known scene, even when `label` is `unknown` or `silence`."""
        return best_scene(self.scores)

    def as_json(self) -> dict[str, Any]:
        fields = {
            "label": self.label,
            "confidence": self.confidence,
            "scores": self.scores,
            "seconds": round(self.seconds, 3),
            "level_db": round(self.level_db, 1),
        }
        if self.segment:
            fields["segment"] = {
                "label": self.segment.label,
                "start": round(self.segment.start, 3),
                "end": round(self.segment.end, 3),
            }
        return fields
