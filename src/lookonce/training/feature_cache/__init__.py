"""Training a head on cached features: a frozen backbone runs once for each view of a picture."""
