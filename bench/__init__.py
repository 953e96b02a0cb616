"""rnnc's benchmark. `bench/run` installs what it needs and starts it."""

import os
from pathlib import Path

# First, since a conda build of it brings a newer C++ library than the other peers would load.
import torch  # noqa: F401

ROOT = Path(__file__).resolve().parent.parent

# Two of the peers report their use over the network, unless told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
