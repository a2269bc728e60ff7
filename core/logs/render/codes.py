"""The codes that decide how a log is read."""

import re

MOVE = re.compile(rb"\x1b(?:\[[0-9;]*[AFHfd]|\[\?1049h|M)")  # to another line
RESIZE = re.compile(rb"\x1b\[8;([1-9]\d{0,2});([1-9]\d{0,2})t")
STYLE = re.compile(rb"\x1b\[[0-9;:]*+m")
