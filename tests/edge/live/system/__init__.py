"""Real processes, sound servers, brokers and browsers."""
