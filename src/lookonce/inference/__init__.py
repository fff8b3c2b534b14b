"""From a picture to detections: engines, NMS, and export."""
