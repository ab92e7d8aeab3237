"""What is learned. A task owns its targets, its loss and its scores."""
