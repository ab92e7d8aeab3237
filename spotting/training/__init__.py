"""A whole training run: data, epochs, validation, checkpoints and the test."""
