"""Networks, and the back ends that run and train them. Nothing here knows of Bellman."""
