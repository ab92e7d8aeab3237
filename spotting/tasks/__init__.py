"""What is learned. A task owns its targets, its loss, its predictions and its metrics."""
