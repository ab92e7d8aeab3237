"""Running a spotter on users' own footage: batches of videos, and streams."""
