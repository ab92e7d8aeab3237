"""Writing predictions and annotations."""
