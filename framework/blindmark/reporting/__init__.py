"""Results for people and other programs. Text from pages and pipelines stays text in every format."""
