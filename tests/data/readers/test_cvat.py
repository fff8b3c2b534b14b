import numpy as np
import pytest

from lookonce import load_dataset
from lookonce.errors import LookonceError
from tests.samples import cvat_xml, picture, write


def read(*shapes, classes=()):
    picture("d/images/a.jpg")
    write("d/annotations.xml", cvat_xml({"a.jpg": shapes}, classes))
    return load_dataset("d")


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (
            '<box label="a" xtl="10,5" ytl="5" xbr="30" ybr="25"><attribute name="x">1</attribute></box>',
            [10.5, 5, 30, 25],
        ),
        ('<box label="a" xtl="20" ytl="20" xbr="60" ybr="30" rotation="90.00"/>', [35, 5, 45, 45]),
        ('<box label="a" xtl="40" ytl="20" xbr="50" ybr="30" rotation="45"/>', [37.93, 17.93, 52.07, 32.07]),
        ('<ellipse label="a" cx="50" cy="25" rx="20" ry="5"/>', [30, 20, 70, 30]),
        ('<ellipse label="a" cx="50" cy="25" rx="20" ry="5" rotation="270"/>', [45, 5, 55, 45]),
        ('<polygon label="a" points="10.5,20;30,5;25,40"/>', [10.5, 5, 30, 40]),
        ('<mask label="a" rle="0, 200" left="10" top="5" width="20" height="10"/>', [10, 5, 30, 15]),
        (
            '<cuboid label="a" xtl1="10" ytl1="10" xbl1="10" ybl1="30" xtr1="30" ytr1="10" xbr1="30" ybr1="30" '
            'xtl2="15" ytl2="5" xbl2="15" ybl2="25" xtr2="35" ytr2="5" xbr2="35" ybr2="25"/>',
            [10, 5, 35, 30],
        ),
        (
            '<polygon label="a" group_id="2" points="0,0;9,0;9,9"/>'
            '<polygon label="a" group_id="2" points="50,5;60,5;60,20"/>',
            [0, 0, 60, 20],
        ),
    ],
)
def test_shapes_become_boxes(shape, box):
    dataset = read(shape)
    assert (dataset.splits["train"][0].objects.boxes, dataset.problems) == (
        pytest.approx(np.array([box]), abs=0.01),
        [],
    )


def test_classes_keep_their_order_and_lines_and_tags_are_not_objects():
    shapes = ("ant", 1, 1, 9, 9), '<polyline label="lane" points="1,1;9,9"/>', '<tag label="day"/>'
    dataset = read(*shapes, classes=["zebra", "ant"])
    assert (dataset.classes, dataset.splits["train"][0].objects.class_ids.tolist()) == (("zebra", "ant"), [1])
    assert [problem.line for problem in dataset.problems] == [5]


@pytest.mark.parametrize("shape", ['<box label="a" xtl="1"/>', '<polygon label="a" points="1,5,2,5;9,0,9,0;3,0,8,0"/>'])
def test_a_faulty_shape_names_its_line(shape):
    with pytest.raises(LookonceError, match=r"annotations\.xml:4: <\w+> needs"):
        read(shape)


def track(*frames, outside=(), attributes=""):
    boxes = (
        f'<box frame="{frame}" outside="{int(frame in outside)}" xtl="{frame}" ytl="5" xbr="50" ybr="25"/>\n'
        for frame in frames
    )
    return f'<track label="car" {attributes}>\n{"".join(boxes)}</track>'


def video(pictures, tracks, meta=""):
    for name in pictures:
        picture(f"d/images/{name}.PNG")
    write("d/annotations.xml", f"<annotations><meta>{meta}</meta>{tracks}</annotations>")
    dataset = load_dataset("d")
    lefts = {
        (name, int(s.image.stem[6:])): s.objects.boxes[:, 0].tolist()
        for name, split in dataset.splits.items()
        for s in split
    }
    return lefts, dataset.problems


def frames(*numbers, folder="."):
    return [f"{folder}/frame_{number:06}" for number in numbers]


def test_tracks_label_their_frames_until_they_leave():
    lefts, problems = video(frames(0, 1, 2, 3), track(0, 1, 2, outside=[2]) + track(1))
    assert lefts == {("train", 0): [0], ("train", 1): [1], ("train", 2): [], ("train", 3): []}
    assert [problem.message for problem in problems] == ["box is repeated; the repeat is dropped"]


def test_frames_that_a_job_does_not_cover_are_not_background():
    meta = "<job><start_frame>2</start_frame><stop_frame>6</stop_frame><frame_filter>step=2</frame_filter></job>"
    lefts, problems = video(frames(*range(9)), track(2, 4), meta)
    assert (lefts, len(problems)) == ({("train", 2): [2], ("train", 4): [4], ("train", 6): []}, 6)


def test_the_subsets_of_a_video_project_number_their_frames_apart():
    tracks = track(0, attributes='subset="Train"') + track(1, attributes='subset="Validation"')
    lefts, _ = video(frames(0, 1, folder="Train") + frames(0, 1, folder="Validation"), tracks)
    assert lefts == {("train", 0): [0], ("train", 1): [], ("val", 0): [], ("val", 1): [1]}


@pytest.mark.parametrize("pictures", [["cat", "dog"], frames(1, 2)])
def test_frames_that_are_numbered_in_another_way_are_refused(pictures):
    with pytest.raises(LookonceError, match="need the frames as CVAT numbers them"):
        video(pictures, track(0, 1), "<task><start_frame>0</start_frame><stop_frame>1</stop_frame></task>")
