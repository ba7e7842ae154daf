"""Where live audio comes from. Each source is a generator of `Audio` and `Gap` events."""
