"""Trainable heads. They take batches of features and read no files."""

from mmground.models import tube as tube
from mmground.models import moment as moment
from mmground.models import boundary as boundary
