#!/usr/bin/env python
"""The wheel's `graphc` command. It starts the real one, without the cost of importing NumPy."""

import os
import sys
from importlib.util import find_spec

package = find_spec("graphc")
if package is None or package.origin is None:
    sys.exit("graphc: error: the graphc package is missing; install graphc-compiler again")
os.execv(package.origin.removesuffix("__init__.py") + "bin/graphc", sys.argv)
