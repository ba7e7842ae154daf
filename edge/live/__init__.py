"""Live listening: a source of audio, the listener, and the outputs it feeds."""
