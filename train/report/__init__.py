"""The report of a run: figures as JSON, and one self-contained page."""
