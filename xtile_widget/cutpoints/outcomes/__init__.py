"""What a marker can be cut against. Each file here is one outcome, and is found without being listed anywhere."""

import pkgutil
from importlib import import_module

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
