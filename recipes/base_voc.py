"""Train the head that ships as `base-voc`, and write it without its backbone.

    python recipes/base_voc.py VOCdevkit/VOC2007 RUN src/lookonce/shipped/base-voc.safetensors

It trains on VOC 2007 trainval, less the first 300 pictures of `val`, which choose the checkpoint. Run it again to
resume it.
"""

import numpy as np
from shipping import arguments, write_shipped
from voc_splits import load_voc

import lookonce

EPOCHS, SIZE = 20, (448, 384)


def main():
    args = arguments(__doc__, "voc", "run", "head")
    options = {
        "epochs": EPOCHS,
        "size": SIZE,
        "resize": "stretch",
        "nms": "vote",
        "settings": {"pretrained_head": False, "box": 2.5},
    }
    run = lookonce.train(load_voc(args.voc), "base", out=args.run, resume=True, **options)
    write_shipped(run.model, args.head, np.float32)


if __name__ == "__main__":
    main()
