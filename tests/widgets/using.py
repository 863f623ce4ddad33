"""Using the widgets from the kernel's side."""


def tick(ticks, *values):
    for box in ticks.children[1:]:
        box.value = box.description.rpartition(" (")[0] in values


def downloaded(pane, action):
    files = []
    pane.download.save = lambda name, content: files.append(content)
    action()
    pane.task.wait()
    assert files, pane.task.alert.value
    return files[0]
