"""An embedded evidence store: what every paragraph said on every date, and what relied on it."""

from .knowable import *
from .knowable import __all__ as __all__
