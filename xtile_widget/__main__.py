"""`python -m xtile_widget` is `xtile`."""

from xtile_widget.cli import main

raise SystemExit(main())
