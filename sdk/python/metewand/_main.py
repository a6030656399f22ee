"""The script that the engine starts as a Python worker."""

import os
import sys

if __name__ == "__main__":
    _package = os.path.dirname(os.path.abspath(__file__))
    # Python puts a script's folder first, where the package's modules would shadow the standard ones.
    if os.path.realpath(sys.path[0]) == os.path.realpath(_package):
        del sys.path[0]
    sys.path.insert(0, os.path.dirname(_package))

    from metewand._worker import main

    main()
