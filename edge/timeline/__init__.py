"""Long recordings as segments of steady scenes."""
