"""The keys that each cfg section may hold besides its record's fields, following AlexeyAB's parser.

A key that is in neither table is refused, because nobody can say that it leaves the output alone.
"""

# Keys that change the output, with the one value of each that is supported.
_EVERY_LAYER = {"dontload": "0", "dontloadscales": "0"}
_OFF_IN_CONV = ("antialiasing", "binary", "xnor", "bin_output", "flipped", "cbn", "coordconv")
_DEFORMATIONS = ("sway", "rotate", "stretch", "stretch_sway")
_FIXED = {
    "convolutional": {"dilation": "1"} | dict.fromkeys(_OFF_IN_CONV + _DEFORMATIONS, "0"),
    "maxpool": {"maxpool_depth": "0", "out_channels": "1", "antialiasing": "0", "maxpool_zero_nonmax": "0"},
    "upsample": {"scale": "1"},
    "reorg": {"reverse": "0"},
    "shortcut": {"weights_type": "none", "weights_normalization": "none"},
    "scale_channels": {"scale_wh": "0"},
    "region": {"classfix": "0"},
    "detection": {"reorg": "0"},
}
# Fixed keys whose default in Darknet may be another value, so a cfg has to state them: supported value, default.
STATED = {
    "region": {"coords": ("4", "4"), "softmax": ("1", "0")},
    "detection": {"coords": ("4", "1")},
}

# Keys that only steer Darknet's training, tracking or scheduling. They are kept, and written back on export.
_KEPT_IN_EVERY_LAYER = "onlyforward dont_update burnin_update stopbackward train_only_bn learning_rate clip"
_KEPT_IN_OUTPUTS = "max jitter resize random focal_loss thresh nms_threshold"
_LOSS_SCALES = "rescore coord_scale object_scale noobject_scale class_scale"
_KEPT = {
    "convolutional": "assisted_excitation grad_centr reverse dot angle stream wait_stream",
    "route": "stream wait_stream",
    "dropout": "dropblock dropblock_size_rel dropblock_size_abs",
    "detection": f"{_KEPT_IN_OUTPUTS} {_LOSS_SCALES} forced",
    "region": f"{_KEPT_IN_OUTPUTS} {_LOSS_SCALES} mask_scale bias_match absolute log sqrt",
    "yolo": f"{_KEPT_IN_OUTPUTS} ignore_thresh truth_thresh iou_thresh iou_thresh_kind iou_loss iou_normalizer "
    "obj_normalizer cls_normalizer delta_normalizer uc_normalizer max_delta objectness_smooth label_smooth_eps "
    "counters_per_class show_details track_history_size sim_thresh dets_for_track dets_for_show track_ciou_norm",
}


def fixed(section: str) -> dict[str, str]:
    return _EVERY_LAYER | _FIXED.get(section, {})


def kept(section: str) -> list[str]:
    return f"{_KEPT_IN_EVERY_LAYER} {_KEPT.get(section, '')}".split()
