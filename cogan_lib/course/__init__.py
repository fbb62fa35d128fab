"""What the notebooks need besides GANs: set-up, widgets, and running them all."""
