"""Predictions over their videos, as one HTML page. What runs in the browser is in `web/`."""
