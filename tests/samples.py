"""Small networks, pictures and labels that several test files use."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from lookonce.data.dataset import Objects
from lookonce.detections import Detections
from lookonce.layer_specs import Connected, Conv, Dense, Detection, Region, Route, Yolo
from lookonce.models.heads import Labels
from lookonce.names import numbered
from lookonce.spec import ModelSpec

LAYERS = Path(__file__).parent / "darknet" / "layers"


def _conv(filters, stride):
    return f"[convolutional]\nbatch_normalize=1\nfilters={filters}\nsize=3\nstride={stride}\npad=1\nactivation=leaky\n"


def _head(mask):
    anchors = "anchors=12,12, 20,20, 30,30, 42,42\nclasses=3\nnum=4"
    return f"[convolutional]\nfilters=16\nactivation=linear\n[yolo]\nmask={mask}\n{anchors}\n"


SMALL_CFG = (
    "[net]\nwidth=96\nheight=96\nchannels=3\nlearning_rate=0.001\n"
    + "".join(_conv(*layer) for layer in [(16, 2), (32, 2), (32, 2), (64, 2), (64, 1)])
    + _head("2,3")
    + "[route]\nlayers=-3\n[upsample]\nstride=2\n[route]\nlayers=-1,2\n"
    + _conv(64, 1)
    + _head("0,1")
)


def anchor_spec(classes=2, size=(64, 64), masks=((2, 3), (0, 1)), **options):
    """Strides 32 and 16, with anchors of 8×8, 16×8, 32×32 and 32×64."""
    anchors, layers = ((8, 8), (16, 8), (32, 32), (32, 64)), [Conv(3)]
    for stride, mask in zip((32, 16), masks, strict=True):
        head = Yolo(classes, anchors, mask, **options)
        activation = "logistic" if head.new_coords else "linear"
        layers += [Route((0,)), Conv(head.channels, stride, stride, activation=activation), head]
    return ModelSpec("anchor", tuple(layers), numbered(classes), size)


def region_spec(classes=2, size=(64, 64)):
    head = Region(classes, ((0.5, 0.5), (2, 3)))
    return ModelSpec("region", (Conv(head.channels, 16, 16, activation="linear"), head), numbered(classes), size)


def dense_spec(classes=2, size=(64, 64)):
    head = Dense(classes)
    return ModelSpec("dense", (Conv(head.channels, 8, 8, activation="linear"), head), numbered(classes), size)


def grid_spec(classes=2, size=(64, 64), side=2, boxes=2):
    head = Detection(classes, side, boxes, sqrt=True)
    layers = Conv(4, 16, 16, activation="leaky"), Connected(head.channels, activation="linear"), head
    return ModelSpec("grid", layers, numbered(classes), size)


def labels(*images):
    """Each image is a list of (x1, y1, x2, y2, class) or (x1, y1, x2, y2, class, ignored)."""
    return Labels.of([objects(*rows) for rows in images])


def objects(*rows):
    return Objects.of([row[:4] for row in rows], [row[4] for row in rows], [bool(row[5:]) for row in rows])


def first_boxes(dataset):
    """The first training picture's labels, each as (class name, x1, y1, x2, y2)."""
    found = dataset.splits["train"][0].objects
    return [
        (dataset.classes[i], *np.round(box, 3)) for i, box in zip(found.class_ids, found.boxes.tolist(), strict=True)
    ]


def detections(*rows, classes=("a", "b", "c")):
    """Each row is (x1, y1, x2, y2, class, score)."""
    table = np.array(sorted(rows, key=lambda row: -row[5]), np.float32).reshape(-1, 6)
    ids = table[:, 4].astype(np.int64)
    return Detections(table[:, :4], table[:, 5], ids, np.full_like(ids, 32), classes, 1000, 1000)


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def picture(path, size=(100, 50), seed=0, **options):
    path = write(path, "")
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)).save(path, **options)
    return path


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def voc_xml(*rows, size=(100, 50), filename="", extra=""):
    """Each row is (name, xmin, ymin, xmax, ymax) and optionally difficult."""
    body = "".join(
        f"<object><name>{name}</name><difficult>{len(difficult)}</difficult>{extra}<bndbox><xmin>{x1}</xmin>"
        f"<ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>"
        for name, x1, y1, x2, y2, *difficult in rows
    )
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{filename}</filename>{stated}{body}</annotation>"


def coco_json(scenes, categories, size=(100, 50), **options):
    """`scenes` maps file names to rows of (category id, x1, y1, x2, y2) and optionally crowd. Image ids start at 11."""
    images = [{"id": i, "file_name": name, "width": size[0], "height": size[1]} for i, name in enumerate(scenes, 11)]
    rows = [(image["id"], *row) for image, rows in zip(images, scenes.values(), strict=True) for row in rows]
    annotations = [
        {"id": i, "image_id": image, "category_id": c, "bbox": [x, y, r - x, b - y], "iscrowd": len(crowd)}
        for i, (image, c, x, y, r, b, *crowd) in enumerate(rows, 1)
    ]
    listed = [dict(zip(("id", "name", "supercategory"), category, strict=False)) for category in categories]
    return json.dumps({"images": images, "annotations": annotations, "categories": listed}, **options)


def labelme_json(*rows, size=(100, 50), filename=""):
    """Each row is (label, shape type, points) and optionally a group id."""
    shapes = [dict(zip(("label", "shape_type", "points", "group_id"), row, strict=False)) for row in rows]
    stated = {"imagePath": filename, "imageData": None, "imageWidth": size[0], "imageHeight": size[1]}
    return json.dumps({"version": "5.5.0", "shapes": shapes} | stated, indent=1, ensure_ascii=False)


def cvat_xml(scenes, classes=(), size=(100, 50)):
    """`scenes` maps a picture's name, or (subset, name), to rows of (label, x1, y1, x2, y2) or to shapes as XML."""

    def shape(row):
        return row if isinstance(row, str) else '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(*row)

    images = ""
    for key, rows in scenes.items():
        names = f'name="{key}"' if isinstance(key, str) else 'subset="{}" name="{}"'.format(*key)
        images += f'<image {names} width="{size[0]}" height="{size[1]}">\n' + "\n".join(map(shape, rows)) + "</image>\n"
    labels = "".join(f"<label><name>{name}</name></label>" for name in classes)
    return f"<annotations>\n<meta><task><labels>{labels}</labels></task></meta>\n{images}</annotations>"


def label_studio_task(address, rows, size=(100, 50)):
    """Each row is (label, x1, y1, x2, y2) in pixels, or a whole result."""

    def result(name, x, y, right, bottom):
        percent = np.array([x, y, right - x, bottom - y]) * 100 / (size * 2)
        value = dict(zip(("x", "y", "width", "height"), percent.tolist(), strict=True)) | {"rectanglelabels": [name]}
        return {"type": "rectanglelabels", "value": value}

    stated = {"original_width": size[0], "original_height": size[1]}
    results = [stated | (row if isinstance(row, dict) else result(*row)) for row in rows]
    return {"id": 7, "annotations": [{"result": results}], "data": {"image": address}}


def box_csv(scenes, size=(100, 50)):
    """`scenes` maps a picture's name to rows of (class, x1, y1, x2, y2)."""
    lines = [(name, *size, *row) for name, rows in scenes.items() for row in rows or [[""] * 5]]
    return "filename,width,height,class,xmin,ymin,xmax,ymax\n" + "".join(",".join(map(str, x)) + "\n" for x in lines)


def label_text(suffix, rows, classes, size=(100, 50), picture="a.jpg"):
    """One picture's rows of (name, x1, y1, x2, y2), in the format that `suffix` stands for. "json" is labelme."""
    if suffix == "cvat.xml":
        return cvat_xml({picture: rows}, classes, size)
    if suffix == "studio.json":
        return json.dumps([label_studio_task(f"/data/upload/1/{picture}", rows, size)], ensure_ascii=False)
    if suffix == "boxes.csv":
        return box_csv({picture: rows}, size)
    if suffix == "xml":
        return voc_xml(*[(name, x1 + 1, y1 + 1, x2, y2) for name, x1, y1, x2, y2 in rows], size=size)
    if suffix == "json":
        return labelme_json(*[(name, "rectangle", [box[:2], box[2:]]) for name, *box in rows], size=size)
    if suffix == "coco.json":
        numbered_rows = [(classes.index(name), *box) for name, *box in rows]
        return coco_json({picture: numbered_rows}, enumerate(classes), size, indent=1)
    width, height = size
    return "".join(
        f"{classes.index(name)} {(x + r) / 2 / width} {(y + b) / 2 / height} {(r - x) / width} {(b - y) / height}\n"
        for name, x, y, r, b in rows
    )
