"""Write the COCO train2017 photos that are at hand as a YOLO data set.

    python recipes/coco_train2017.py LABELS SIZES PHOTOS OUT

LABELS has a YOLO text file for each photo, named by its 12-digit id. PHOTOS is searched for files
whose names end in such an id, and the largest copy is taken. Many copies were squeezed to 256×256. They get their shape
back from SIZES, whose lines are `id width height`. Their names end in `-small`.
"""

import shutil

from PIL import Image
from shipping import arguments

SQUEEZED, RESTORED_SIDE = (256, 256), 512


def main():
    args = arguments(__doc__, "labels", "sizes", "photos", "out")

    sizes = {name: (int(w), int(h)) for name, w, h in map(str.split, args.sizes.read_text().splitlines())}
    found = sorted(args.photos.rglob("*.jpg"), key=lambda path: path.stat().st_size)
    args.out.mkdir(parents=True)
    for name, path in {path.stem[-12:]: path for path in found}.items():
        labels, photo = args.labels / f"{name}.txt", Image.open(path)
        if name not in sizes or not labels.exists():
            continue
        if photo.size == SQUEEZED:
            size = [round(side * RESTORED_SIDE / max(sizes[name])) for side in sizes[name]]
            photo.resize(size, Image.Resampling.BICUBIC).save(args.out / f"{name}-small.jpg", quality=95)
            shutil.copy(labels, args.out / f"{name}-small.txt")
        else:
            shutil.copy(path, args.out / f"{name}.jpg")
            shutil.copy(labels, args.out)


if __name__ == "__main__":
    main()
