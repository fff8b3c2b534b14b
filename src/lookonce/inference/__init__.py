"""From pictures and video to detections: sources, engines, NMS, and saved results."""
