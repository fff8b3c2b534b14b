"""Write the COCO val2017 photos that are at hand as a data set, with 500 of them set aside for scoring.

    python recipes/coco_val2017.py PHOTOS val2017.txt RESERVED.json OUT

Each line of `val2017.txt` is `path x1,y1,x2,y2,class ...`. `RESERVED.json` is a COCO file: its photos are left out
altogether, and its categories name the classes. OUT gets links to the photos, and the splits `train` and `test`.
"""

import hashlib
import json
from pathlib import Path

from PIL import Image
from shipping import arguments

SET_ASIDE = 500


def main():
    args = arguments(__doc__, "photos", "boxes", "reserved", "out")

    reserved = json.loads(args.reserved.read_text())
    categories = sorted(reserved["categories"], key=lambda category: category["id"])
    rows = {Path(path).name: boxes for path, *boxes in map(str.split, args.boxes.read_text().splitlines())}
    left_out = {image["file_name"] for image in reserved["images"]}
    photos = {path.name: path for path in args.photos.rglob("*.jpg") if path.name in rows and path.name not in left_out}
    names = sorted(photos, key=lambda name: hashlib.sha256(name.encode()).digest())

    (args.out / "annotations").mkdir(parents=True)
    for split, chosen in (("test", names[:SET_ASIDE]), ("train", names[SET_ASIDE:])):
        (args.out / split).mkdir()
        images, annotations = [], []
        for name in chosen:
            (args.out / split / name).symlink_to(photos[name].resolve())
            (width, height), number = Image.open(photos[name]).size, int(Path(name).stem)
            images.append({"id": number, "file_name": name, "width": width, "height": height})
            for left, top, right, bottom, index in (map(int, box.split(",")) for box in rows[name]):
                box = {"bbox": [left, top, right - left, bottom - top], "category_id": categories[index]["id"]}
                annotations.append(box | {"id": len(annotations) + 1, "image_id": number, "iscrowd": 0})
        document = {"images": images, "annotations": annotations, "categories": categories}
        (args.out / "annotations" / f"instances_{split}.json").write_text(json.dumps(document))


if __name__ == "__main__":
    main()
