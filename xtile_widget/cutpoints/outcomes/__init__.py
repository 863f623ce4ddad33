"""The outcomes on which groups can be compared. Each module defines one, and is imported automatically."""

import pkgutil
from importlib import import_module

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
