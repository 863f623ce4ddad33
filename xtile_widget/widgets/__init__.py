"""The kernel side of the interface. `static` holds the bundles built from js/."""
