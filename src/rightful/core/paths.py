"""How a caller names a file."""

import os
from typing import TypeAlias

File: TypeAlias = str | os.PathLike[str]
