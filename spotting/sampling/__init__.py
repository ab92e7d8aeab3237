"""Which frames to read, and their labels. Everything here is arithmetic: nothing is decoded."""
