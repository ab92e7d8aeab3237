"""From per-frame scores to events, and from events to a metric."""
