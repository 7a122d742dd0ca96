"""The table models, and what they share."""
