"""Scoring detections against labels, and drawing both."""
