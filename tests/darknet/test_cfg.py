from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookonce.architectures import BUILT_IN
from lookonce.catalogue import ModelChoice, open_model
from lookonce.darknet.cfg_reader import read_cfg
from lookonce.darknet.cfg_writer import format_cfg
from lookonce.errors import FileError
from lookonce.layer_specs import Conv, MaxPool, Shortcut
from lookonce.spec import Nms
from tests.samples import LAYERS, SMALL_CFG, write

NET = "[net]\nwidth=32\nheight=32\nchannels=3\n"
HEAD = "\n[convolutional]\nfilters=6\nactivation=linear\n[yolo]\nclasses=1\nanchors=4,4\n"


def parse(text):
    return read_cfg(write("net.cfg", text))


def test_darknets_defaults_and_syntax():
    body = "; note\r\n[ conv ]\r\nfilters = 4 # four\r\nfilters=9\r\nsize=5\r\npad=1\r\npadding=7\r\n"
    layers = parse(f"\ufeff{NET}{body}[shortcut]\nfrom=-1\n[maxpool]\nstride=2{HEAD}").layers
    assert layers[:3] == (Conv(4, 5, padding=2, activation="logistic"), Shortcut(0, "linear"), MaxPool(2, 2))


@pytest.mark.parametrize(
    ("keys", "nms"),
    [
        ("", Nms("iou")),
        ("nms_kind=greedynms\nbeta_nms=0.2", Nms("diou", beta=0.6)),
        ("nms_kind=diounms\nbeta_nms=.2", Nms("diou", beta=0.2)),
    ],
)
def test_resize_rule_and_nms_kind_are_read_and_written(keys, nms):
    spec = parse(f"{NET}letter_box=1{HEAD}{keys}")
    assert (spec.resize, spec.nms) == ("letterbox", nms)
    again = parse(format_cfg(spec))
    assert (again.resize, again.nms) == ("letterbox", nms)


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("[sam]\nfrom=-1", 5, r"\[sam\] is not supported"),
        ("[convolutional]\nfilters=4\nactivation=plse", 7, "activation=plse"),
        ("[convolutional]\nfilters=4\ndilation=2", 7, "dilation=2"),
        ("[convolutional]\nfilters=4\nxnor=1", 7, "xnor=1"),
        ("[convolutional]\nfilters=4\nshare_index=1", 7, "share_index"),
        ("[convolutional]\nfilters=4\nnovelty=1", 7, "novelty"),
        ("[convolutional]\nfilters=4\nstride_x=2", 7, "strides"),
        ("[convolutional]\nfilters=four", 6, "numbers"),
        ("[convolutional]\nfilters=0", 6, "filters=0"),
        ("[convolutional]\nfilters=4\ngroups=2", 5, "groups=2"),
        ("[convolutional]\nfilters=4\nsize=99", 5, "too small"),
        ("[maxpool]\nsize=2\npadding=0", 7, "padding=0"),
        ("[upsample]\nscale=0.5", 6, "scale=0.5"),
        ("[route]\nlayers=3", 5, "does not come before"),
        ("[avgpool]\n[shortcut]\nfrom=-1\nweights_type=per_feature", 8, "weights_type"),
        ("[convolutional]\nfilters=7\n[yolo]\nclasses=1\nanchors=4,4", 7, "needs 6 channels for 1 classes"),
        ("[convolutional]\nfilters=6\n[region]\nclasses=1\nanchors=4,4\nsoftmax=1\ntree=a", 11, "tree"),
        ("filters", 5, "expected a"),
    ],
)
def test_what_is_not_supported_is_refused_with_its_line(body, line, cause):
    with pytest.raises(FileError, match=rf"net\.cfg:{line}: .*{cause}"):
        parse(NET + body + HEAD)


def test_a_huge_network_is_refused_before_it_is_built():
    with pytest.raises(FileError, match="past the limit"):
        parse(f"{NET}[connected]\noutput=900000000{HEAD}")


@pytest.mark.parametrize("model", [*sorted(BUILT_IN.keys() - {"base", "nano"}), *sorted(LAYERS.glob("*.cfg"))], ids=str)
def test_a_written_cfg_reads_back(model):
    spec = open_model(ModelChoice(model)).spec
    assert replace(parse(format_cfg(spec)), name=spec.name, kept=spec.kept, trained_on=spec.trained_on) == spec


@given(st.data())
def test_a_damaged_cfg_gives_only_our_errors(data):
    lines = SMALL_CFG.splitlines()
    index = data.draw(st.integers(0, len(lines) - 1))
    value = data.draw(st.sampled_from(["", "0", "-1", "-99", "1.5", "1e99", "nan", "inf", "1,2", "x", "7", "[a]"]))
    lines[index] = data.draw(st.sampled_from([value, f"{lines[index].partition('=')[0]}={value}"]))
    try:
        assert parse("\n".join(lines)).scales
    except FileError as error:
        assert error.file.name == "net.cfg"
