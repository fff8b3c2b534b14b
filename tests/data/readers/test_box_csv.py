import pytest

from lookonce import load_dataset
from lookonce.errors import LookonceError
from tests.samples import box_csv, first_boxes, picture, write

HEADER = "filename,class,xmin,ymin,xmax,ymax\n"


def read(text):
    picture("d/a.jpg")
    write("d/boxes.csv", text)
    return load_dataset("d")


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg,10,5,30,25,train",
        "a.jpg,train,10,5,30,25,,",
        "a.jpg,100,50,train,10,5,30,25",
        "a.jpg,10,5,30,25,train,100,50",
        "train,10,5,20,20,a.jpg,100,50",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\ntrain,10,5,20,20,a.jpg,100,50",
        ",image_id,class_id,class_name,x_min,y_min,x_max,y_max\n0,a,3,train,10,5,30,25",
        "ImageID,LabelName,XMin,XMax,YMin,YMax\na,train,0.1,0.3,0.1,0.5",
        "image,x0,y0,x1,y1,label\na.jpg,30,25,10,5,train",
        "image,label,x,y,width,height\na.jpg,train,10,5,20,20",
        "image,label,width,height,x,y,w,h\na.jpg,train,200,100,20,10,40,40",
        "image,label,x_center,y_center,width,height\na.jpg,train,0.2,0.3,0.2,0.4",
        "x1\ty1\tx2\ty2\tclass\tpath\n10\t5\t30\t25\ttrain\tC:\\photos\\a.jpg",
        "\ufeffsep=;\r\nMy boxes;;\r\n;;\r\nFile Name;Class;X Min;Y Min;X Max;Y Max\r\n"
        '"a.jpg"; train ;10,0;5;3,0E+01;25\r\n',
        f'{HEADER}{HEADER}a.jpg,train,"10,0",5,30,25',
    ],
)
def test_spellings_of_one_box(text):
    assert first_boxes(read(text)) == [("train", 10, 5, 30, 25)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.jpg,10,5,30,25,cat\na.jpg,50,30,20,10,cat", "csv:2: has no header"),
        ("a.jpg,1,2,10,20,30", "csv: has no header"),
        ("image,label,x,y,w,h\na.jpg,cat,.5,.5,.2,.2", "corner or its centre"),
        ("image,species,xmin,ymin,xmax,ymax\na.jpg,cat,10,5,30,25", "csv:1: has no column called class"),
        (f'{HEADER}a.jpg,cat,10,5,"1,030",25', "csv:2: 1,030 could have decimals or thousands"),
        ("a.jpg;10;5;1.030;25;cat", "csv:1: 1.030 could have decimals or thousands"),
        ("a.jpg,n/a,5,30,25,cat\na.jpg,10,5,30,25,cat", "csv:1: needs a class and a box"),
        (f"{HEADER}a.jpg,cat,10,5,5,30,25", "csv:2: has more than 6 cells"),
        (f"{HEADER}a.jpg,cat,10,5,30,25\na.jpg,cat,10,5,30", "csv:3: needs a class and a box"),
        (f"{HEADER}a.jpg,cat,10,5,30,25\n,cat,10,5,30,25", "csv:3: names no picture"),
        (f"split,{HEADER}dev,a.jpg,cat,10,5,30,25", "csv:2: dev is not train, val or test"),
        (HEADER, "no rows"),
    ],
)
def test_what_is_ambiguous_or_faulty_names_the_cause(text, message):
    with pytest.raises(LookonceError, match=message):
        read(text)


@pytest.mark.parametrize("header", ["", "image;xmin;ymin;xmax;ymax;class\n"])
@pytest.mark.parametrize(
    "numbers", ["1,000;5;1,230.5", "1.000;5;1.230,5", "1\xa0000;5;1\u202f230,5", "1000;\uff15;1230.5"]
)
def test_thousands_marks_are_told_from_decimal_marks(header, numbers):
    picture("d/a.jpg", (1300, 30))
    write("d/boxes.csv", f"{header}a.jpg;{numbers};25;cat")
    assert first_boxes(load_dataset("d")) == [("cat", 1000, 5, 1230.5, 25)]


def test_rows_that_spell_one_picture_differently_add_up():
    picture("d/images/a 1.jpg")
    write("d/boxes.csv", "a 1.jpg,1,5,30,25,cat\na\xa01.jpg,2,5,30,25,cat\nimages/a 1.jpg,3,5,30,25,cat")
    assert [found[1] for found in first_boxes(load_dataset("d"))] == [1, 2, 3]


def test_classes_that_differ_only_in_capitals_are_named():
    dataset = read("".join(f"a.jpg,10,5,30,25,{name}\n" for name in ("Dog", "dog", "a", "A")))
    assert (len(dataset.classes), [problem.item for problem in dataset.problems]) == (4, ["Dog and dog"])


def test_numbers_for_classes_take_names_from_a_names_file():
    text = "a.jpg,10,5,30,25,1.0\na.jpg,40,5,60,25,10"
    assert read(text).classes == ("1", "10")
    write("d/classes.txt", "\n".join("abcdefghijk"))
    assert first_boxes(read(text)) == [("b", 10, 5, 30, 25), ("k", 40, 5, 60, 25)]
    with pytest.raises(LookonceError, match="csv:2: class 11 is not one of 0 to 10"):
        read(text.replace("25,10", "25,11"))


def test_a_column_can_name_the_split():
    picture("d/b.jpg")
    dataset = read(f"Split,{HEADER}TRAIN,a.jpg,test,10,5,30,25\nvalid,b.jpg,train,10,5,30,25")
    assert {name: split[0].image.name for name, split in dataset.splits.items()} == {"train": "a.jpg", "val": "b.jpg"}


@pytest.mark.parametrize(("listed", "kept"), [(8, 10), (7, 7)])
def test_a_picture_with_no_row_is_like_one_with_no_label_file(listed, kept):
    for number in range(10):
        picture(f"d/{number}.jpg")
    write("d/boxes.csv", box_csv({f"{number}.jpg": [("cat", 10, 5, 30, 25)] for number in range(listed)}))
    assert [len(sample.objects) for sample in load_dataset("d").splits["train"]] == [1] * listed + [0] * (kept - listed)


def test_predictions_do_not_take_the_place_of_a_few_labels():
    for name in "bc":
        picture(f"d/{name}.jpg")
    write("d/b.txt", "0 .5 .5 .2 .2")
    assert read(f"confidence,{HEADER}0.9,a.jpg,cat,10,5,30,25").format == "YOLO text"
    dataset = read(f"{HEADER}a.jpg,cat,10,5,30,25")
    assert dataset.format == "box CSV"
    assert any("also has YOLO label files" in problem.message for problem in dataset.problems)


def test_a_table_of_other_numbers_holds_no_boxes():
    with pytest.raises(LookonceError, match=r"no picture has a label file.*If the labels are in d.boxes\.csv"):
        read("photo,iso,aperture,focal length,shutter\na.jpg,100,2.8,200,250")
