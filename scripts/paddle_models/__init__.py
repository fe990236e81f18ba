"""The project's own Paddle models, and the code that saves them as graphc's input."""

import os
import warnings

# Paddle reads these when it is imported. One thread also keeps its sums in one order.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("GLOG_minloglevel", "2")

# Paddle warns about its own internals on every export.
warnings.filterwarnings("ignore", module="paddle")
