"""Where predictions go. Each output has `update(status)` and `close()`."""
