"""The shape of a spec. The docstring under each key is its help in editors and in the manual."""
