"""Fetching frames. Every source gives the same upright uint8 RGB for the same frame numbers."""
