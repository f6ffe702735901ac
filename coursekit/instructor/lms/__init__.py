"""What comes from a learning platform, and what goes back to it."""
