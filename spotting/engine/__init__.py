"""The loops that train and predict. They know nothing of the task."""
