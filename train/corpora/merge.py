"""The 20 pretraining classes that CAS, TAU and CochlScene share."""

from edge.labels import label_key

# Each class, and its names in TAU and CochlScene where they differ by more than spelling.
PRETRAINING_CLASSES: dict[str, tuple[str, ...]] = {
    "Airport": (),
    "Bar": (),
    "Bus": (),
    "Cafe": (),
    "Car": (),
    "Construction site": (),
    "Crowded indoor": (),
    "Elevator": (),
    "Kitchen": (),
    "Metro": ("Subway",),
    "Metro station": ("SubwayStation",),
    "Pedestrian street": ("street_pedestrian",),
    "Public square": (),
    "Residential area": (),
    "Restaurant": (),
    "Restroom": (),
    "Shopping mall": (),
    "Traffic street": ("street_traffic", "Street"),
    "Tram": (),
    "Urban park": ("park",),
}
_MERGED = {
    label_key(name): merged
    for merged, others in PRETRAINING_CLASSES.items()
    for name in (merged, *others)
}


def merged_label(label: str) -> str:
    """The pretraining class of a CAS, TAU or CochlScene label; any other label as it is."""
    return _MERGED.get(label_key(label), label)
