"""Estimates, convergence diagnostics, and the sampler for smooth posteriors."""
