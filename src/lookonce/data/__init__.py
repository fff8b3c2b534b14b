"""Labelled photos: one reader for each format, then checks, splits, anchors and augmentation."""
