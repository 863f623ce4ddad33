import asyncio
from unittest.mock import Mock

from jupyter_client import KernelManager

from xtile_widget.cli.server.mirror import CommMessage, WidgetMirror
from xtile_widget.cli.server.server import _OwnPythonKernelSpecs
from xtile_widget.cli.server.sessions import FAILURE_NOTICE, SECONDS_TO_ARRIVE, Sessions


def tell(mirror, kind, comm_id, state=None, paths=(), buffers=(), method="update"):
    data = {"method": method, "state": state, "buffer_paths": list(paths)}
    mirror.apply(
        CommMessage(kind, {"comm_id": comm_id, "target_name": "jupyter.widget", "data": data}, {}, list(buffers))
    )


def test_the_mirror_opens_living_widgets_after_those_that_they_refer_to():
    mirror = WidgetMirror()
    for name in ("box", "gone", "child", "layout"):
        tell(mirror, "comm_open", name, {})
    tell(mirror, "comm_msg", "box", {"children": ["IPY_MODEL_child"]})
    tell(mirror, "comm_msg", "child", {"parts": {"layout": "IPY_MODEL_layout"}}, method="echo_update")
    tell(mirror, "comm_close", "gone")
    assert [opening.content["comm_id"] for opening in mirror.open_messages()] == ["layout", "child", "box"]


def test_the_mirror_replaces_a_trait_together_with_its_buffers():
    mirror = WidgetMirror()
    paths = [["paint", "cloud"], ["grid", "values"]]
    tell(mirror, "comm_open", "canvas", {"paint": {}, "grid": {}, "raw": None}, paths, [b"cloud", b"values"])
    tell(mirror, "comm_msg", "canvas", {"paint": {"cloud": None}}, [["raw"]], [b"raw"])
    (opening,) = mirror.open_messages()
    assert opening.content["data"]["state"] == {"paint": {"cloud": None}, "grid": {}}
    assert opening.content["data"]["buffer_paths"] == [("grid", "values"), ("raw",)]
    assert opening.buffers == [b"values", b"raw"]


def test_a_session_is_kept_while_a_browser_waits_for_its_kernel_to_start():
    async def survivors():
        sessions = Sessions(kernels=[])
        sessions.start().requests.add(Mock())
        for _ in range(2 * SECONDS_TO_ARRIVE):
            await sessions.tick()
        return len(sessions)

    assert asyncio.run(survivors()) == 1


def test_a_page_whose_building_raised_is_logged_and_never_sent_again(caplog):
    async def broken():
        yield "<html>"
        raise OSError("The notebook is gone.")

    async def visit():
        sessions = Sessions(kernels=[])
        session = sessions.start()
        page = "".join([piece async for piece in session.html(broken)])
        resumed = sessions.resume(session.id)
        await sessions.end_all()
        return page, resumed

    assert asyncio.run(visit()) == (f"<html>{FAILURE_NOTICE}", None)
    assert "The notebook is gone." in caplog.text


def test_a_session_ends_if_no_page_arrives_and_never_while_one_is_open():
    async def survivors():
        sessions = Sessions(kernels=[])
        watched, _ = sessions.start(), sessions.start()
        watched.watchers.add(Mock())
        counts = []
        for _ in range(2 * SECONDS_TO_ARRIVE):
            await sessions.tick()
            counts.append(len(sessions))
        assert list(sessions) == [watched.id]
        await sessions.end_all()
        return counts

    assert asyncio.run(survivors()).count(2) == SECONDS_TO_ARRIVE - 1


def test_a_kernel_drops_no_message_while_its_reader_is_busy():
    manager = KernelManager(kernel_spec_manager=_OwnPythonKernelSpecs())
    manager.start_kernel()
    client = manager.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        # These are more than the queues and the operating system's buffers hold by default.
        burst = "for _ in range(6000): display({'text/plain': 'x' * 4000}, raw=True)"
        client.execute(burst, reply=True, timeout=120)
        client.execute("print('end')")
        kinds = []
        while "stream" not in kinds[-1:]:
            kinds.append(client.get_iopub_msg(timeout=20)["msg_type"])
        assert kinds.count("display_data") == 6000
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
