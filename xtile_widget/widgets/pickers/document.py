"""A drop zone for one of our own JSON files, such as saved cut-points or a signature."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

import ipywidgets as ipw

from xtile_widget.core.errors import InputError, quote
from xtile_widget.widgets.common.parts import Alert, button, row, set_visible, styled
from xtile_widget.widgets.common.transfer import Upload

Loaded = TypeVar("Loaded")


class DocumentPicker(ipw.VBox, Generic[Loaded]):
    """`value` is what `load` made of the file, or None. Any error belongs to the file, and is removed with it."""

    def __init__(
        self, lock: threading.RLock, label: str, load: Callable[[bytes], Loaded], on_change: Callable[[], object]
    ) -> None:
        self.value: Loaded | None = None
        self._lock, self._load, self._on_change = lock, load, on_change
        self.upload, self.alert = Upload(label, self.read), Alert()
        self.remove_button = button("Remove", self.remove)
        super().__init__([row(self.upload, self.remove_button), self.alert])
        styled(self, "xt-picker")
        self.reset()

    @property
    def name(self) -> str:
        return self.upload.file_name

    def read(self, name: str, content: bytes) -> None:
        with self._lock:
            try:
                value = self._load(content)
            except InputError as error:
                self.use(name, None)
                self.alert.show(error)
            else:
                self.use(name, value)

    def use(self, name: str, value: Loaded | None) -> None:
        self.alert.clear()
        self.value, self.upload.file_name = value, name
        set_visible(self.remove_button, True)
        self._on_change()

    def remove(self) -> None:
        with self._lock:
            self.reset()
            self._on_change()

    def reset(self) -> None:
        """Remove the file without telling the owner."""
        self.value, self.upload.file_name = None, ""
        self.alert.clear()
        set_visible(self.remove_button, False)

    def checked_value(self) -> Loaded | None:
        """A file that could not be read must not pass for no file."""
        if self.name and self.value is None:
            raise InputError(f"{quote(self.name)} could not be read. Replace it, or remove it.")
        return self.value
