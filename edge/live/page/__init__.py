"""The web page of a running listener."""
