"""Where the prompts and the calibration set are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

PROMPTS = _DATA / "prompts"
CALIBRATION_SET = _DATA / "calibration_set"
