"""One plain record for each kind of layer, with no weights. Built-in architectures and parsed cfgs both list these.

A record knows the shape of its output and of its parameters, so a network can be checked, counted and matched with a
weights file before any memory is taken. A layer reads the one before it; `source` and `sources` are absolute indices.
"""

from lookonce.layer_specs.beyond_darknet import Attention, Centre, Dinov2, Picture, PixelShuffle
from lookonce.layer_specs.darknet import (
    AvgPool,
    Connected,
    Conv,
    Dropout,
    Local,
    MaxPool,
    Reorg,
    Route,
    ScaleChannels,
    Shortcut,
    Upsample,
)
from lookonce.layer_specs.outputs import Dense, Detection, Output, Region, Yolo
from lookonce.layer_specs.record import Activation, Anchors, Count, Index, ParameterShapes, Positive, Shape

__all__ = [
    "Activation", "Anchors", "Attention", "AvgPool", "Centre", "Connected", "Conv", "Count", "DarknetLayer", "Dense",
    "Detection", "Dinov2", "Dropout", "Index", "Layer", "Local", "MaxPool", "Output", "ParameterShapes", "Picture",
    "PixelShuffle", "Positive", "Region", "Reorg", "Route", "ScaleChannels", "Shape", "Shortcut", "Upsample", "Yolo",
]  # fmt: skip

DarknetLayer = (
    Conv | Connected | Local | MaxPool | AvgPool | Dropout | Upsample | Reorg | Route | Shortcut | ScaleChannels
    | Detection | Region | Yolo
)  # fmt: skip
Layer = DarknetLayer | Attention | Centre | Dinov2 | Picture | PixelShuffle | Dense
