"""From overrides to results: composing configs, planning jobs, and running them."""
