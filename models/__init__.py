"""PyTorch networks and the torch front end. No training logic, no I/O."""
