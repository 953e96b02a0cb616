"""The accelerators, none of which is there."""

from . import cudnn
from . import cudnn as mps
