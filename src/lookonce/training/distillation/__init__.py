"""Distillation: a trained teacher gives a student its features, and pseudo-labels for unlabelled pictures."""
