"""The process's one OpenVINO core.

A core swaps in a signal stack of its own, and swaps the earlier one back when it is freed. Two that are freed out of
order leave a dead stack, on which the next Ctrl-C crashes. So there is one, and it lasts.
"""

import openvino

CORE = openvino.Core()
