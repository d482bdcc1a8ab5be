"""Let the tests here import `frame_worlds`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent))
