"""A copy of a kernel's widgets, from which a page is built whenever it loads.

Voila would request the widgets from the kernel. That races with the kernel's threads, and fails if the kernel is busy.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_REFERENCE = "IPY_MODEL_"


class CommMessage(NamedTuple):
    """The parts of a Jupyter message that widgets use."""

    kind: str
    content: dict[str, Any]
    metadata: dict[str, Any]
    buffers: list[bytes]


@dataclass
class _WidgetState:
    metadata: dict[str, Any]
    state: dict[str, Any] = field(default_factory=dict)
    # Keyed by the path in the state, which starts with the trait's name.
    buffers: dict[tuple[str | int, ...], bytes] = field(default_factory=dict)

    def update(self, data: dict[str, Any], buffers: list[bytes]) -> None:
        paths = [tuple(path) for path in data.get("buffer_paths", [])]
        changed = {*data["state"], *(path[0] for path in paths)}
        self.state = {name: value for name, value in self.state.items() if name not in changed} | data["state"]
        self.buffers = {path: buffer for path, buffer in self.buffers.items() if path[0] not in changed}
        self.buffers.update(zip(paths, buffers, strict=False))


class WidgetMirror:
    """The current state of every open widget of one kernel."""

    def __init__(self) -> None:
        self._widgets: dict[str, _WidgetState] = {}

    def apply(self, message: CommMessage) -> None:
        """Apply a comm message from the kernel. The kernel also echoes the changes that a page makes."""
        comm_id, data = message.content["comm_id"], message.content.get("data", {})
        if message.kind == "comm_open" and message.content["target_name"] == "jupyter.widget":
            self._widgets[comm_id] = _WidgetState(message.metadata)
            self._widgets[comm_id].update(data, message.buffers)
        elif message.kind == "comm_close":
            self._widgets.pop(comm_id, None)
        elif comm_id in self._widgets and data.get("method") in ("update", "echo_update"):
            self._widgets[comm_id].update(data, message.buffers)

    def open_messages(self) -> Iterator[CommMessage]:
        """Yield the messages that create the widgets in their current state, each after those that it refers to."""
        unopened = dict(self._widgets)

        def open_widget(comm_id: str) -> Iterator[CommMessage]:
            if (widget := unopened.pop(comm_id, None)) is None:
                return
            for other in _references(widget.state):
                yield from open_widget(other)
            data = {"state": widget.state, "buffer_paths": list(widget.buffers)}
            content = {"comm_id": comm_id, "target_name": "jupyter.widget", "data": data}
            yield CommMessage("comm_open", content, widget.metadata, list(widget.buffers.values()))

        for comm_id in self._widgets:
            yield from open_widget(comm_id)


def _references(value: object) -> Iterator[str]:
    if isinstance(value, str) and value.startswith(_REFERENCE):
        yield value.removeprefix(_REFERENCE)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _references(item)
