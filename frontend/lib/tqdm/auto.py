"""The same bars, under the name that notebooks use."""

from . import tqdm as tqdm
from . import trange as trange
