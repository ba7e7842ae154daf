"""From corpora to a finished run."""
