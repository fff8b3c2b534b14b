"""Following objects from frame to frame, and counting them. It needs no model and no PyTorch."""
