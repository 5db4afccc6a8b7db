# The environment's own choice; failing that, cnn for images and mlp for the rest.
