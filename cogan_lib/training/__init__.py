"""Training a recipe into a run's folder, and reading it back."""
