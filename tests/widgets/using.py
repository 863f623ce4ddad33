"""Using the widgets from the kernel's side."""

import html
import re


def tick(ticks, *values):
    for box in ticks.children[1:]:
        box.value = box.description.rpartition(" (")[0] in values


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def downloaded(downloads, label):
    files = []
    downloads.download.save = lambda name, content: files.append(content)
    downloads.buttons[label].click()
    downloads.task.wait()
    assert files, downloads.task.alert.value
    return files[0]


def is_shown(page):
    return "xt-away" not in page.result._dom_classes


def shown_code(downloads):
    downloads.buttons["Show as Python"].click()
    return text_of(downloads.result.value)


def run_script(code, **given):
    names = given | {"print": lambda _: None}
    exec(code, names)
    return names


def prespecify(page, text):
    page.cut_points.rule.value, page.cut_points.cuts.value = "fixed", text


def mean(menus, **values):
    """Set the meaning of each status, as in mean(menus, event="2")."""
    for meaning, value in values.items():
        menus.menus[value].chosen = meaning


def press(alert, label):
    next(button for button in alert.buttons if button.description.startswith(label)).click()
