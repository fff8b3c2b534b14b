"""Labelled photos: reading them, then checks, splits, anchors and augmentation."""
