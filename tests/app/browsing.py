"""What a person does on a page."""

from pathlib import Path

from report.test_browser import playwright

expect = playwright.expect
expect.set_options(timeout=30_000)

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""  # noqa: E501


def press(tab, words, tag="button"):
    with tab.expect_navigation():
        tab.locator(f"{tag}:text-is('{words}')").first.press("Enter")


def go(tab, words):
    press(tab, words, "a")


def drop(tab, name, content):
    tab.evaluate(DROP, [name, list(content)])


def download(tab, words):
    with tab.expect_download() as started:
        tab.locator(f":is(a, button):text-is('{words}')").first.press("Enter")
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()
