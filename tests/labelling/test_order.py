import numpy as np

from lookonce.labelling.order import Order, doubt


def test_the_first_photos_are_each_of_another_scene():
    order = Order(list(range(40)), [])
    scenes = [0] * 37 + [1, 2, 3]
    order.appearances = {photo: np.full(4, 60.0 * scene) for photo, scene in enumerate(scenes)}
    assert {scenes[order.take(by_doubt=False)] for _ in range(4)} == {0, 1, 2, 3}


def test_later_photos_are_those_with_the_most_doubt():
    order = Order(list(range(5)), [])
    scores = [[0.99, 0.95], [0.5, 0.4], [0.9] * 30, [0.7, 0.9], [0.6, 0.7]]
    order.doubts = {photo: doubt(np.array(each)) for photo, each in enumerate(scores)}
    assert [order.take(by_doubt=True) for _ in range(5)] == [1, 4, 3, 2, 0]


def test_photos_that_the_model_is_sure_of_do_not_keep_others_waiting():
    order = Order(list(range(60)), [])
    order.doubts = dict.fromkeys(range(60), 0.9) | dict.fromkeys(order.shortlist, 0.01)
    shown = [order.take(by_doubt=True) for _ in range(60)]
    assert sorted(shown) == list(range(60))
    assert sum(order.doubts[photo] == 0.01 for photo in shown[:30]) == 1
