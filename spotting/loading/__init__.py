"""Plans, sources and rendering, joined into batches."""
