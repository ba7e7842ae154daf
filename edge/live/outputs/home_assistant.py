"""A sensor's MQTT topics, and the discovery messages that describe it to Home Assistant."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from edge.prediction import RESERVED_LABELS


@dataclass(frozen=True)
class Sensor:
    name: str

    @property
    def node(self) -> str:
        """The name in the characters that discovery allows in a topic."""
        plain = self.name.lower().replace(" ", "_")
        safe = re.sub(r"[^a-z0-9_-]", "_", plain)
        # The checksum keeps names apart that differ only in the replaced characters.
        return safe if safe == plain else f"{safe}_{zlib.crc32(self.name.encode()):08x}"

    @property
    def state_topic(self) -> str:
        return f"hearscene/{self.node}/state"

    @property
    def availability_topic(self) -> str:
        return f"hearscene/{self.node}/availability"

    def discovery(self, labels: Iterable[str]) -> dict[str, dict[str, Any]]:
        """Each entity's configuration, by topic."""
        diagnostic = {"entity_category": "diagnostic", "state_class": "measurement"}
        entities: dict[str, dict[str, Any]] = {
            "scene": {
                "name": "Scene",
                "value_template": "{{ value_json.label }}",
                "device_class": "enum",
                "options": [*labels, *RESERVED_LABELS],
                "icon": "mdi:ear-hearing",
            },
            "confidence": {
                "name": "Confidence",
                "value_template": "{{ (value_json.confidence * 100) | round }}",
                "unit_of_measurement": "%",
                **diagnostic,
            },
            "level": {
                "name": "Input level",
                "value_template": "{{ value_json.level_db }}",
                "unit_of_measurement": "dBFS",
                **diagnostic,
            },
            "dropped": {
                "name": "Dropped audio",
                "value_template": "{{ value_json.dropped_seconds }}",
                "unit_of_measurement": "s",
                **diagnostic,
                "state_class": "total_increasing",
            },
        }
        device = f"hearscene_{self.node}"
        return {
            f"homeassistant/sensor/{device}/{key}/config": {
                **entity,
                "unique_id": f"{device}_{key}",
                "state_topic": self.state_topic,
                "availability_topic": self.availability_topic,
                "device": {"identifiers": [device], "name": self.name, "model": "hearscene"},
            }
            for key, entity in entities.items()
        }
