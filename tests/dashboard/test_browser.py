"""The dashboard in real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.browser

HOSTILE = '</text><img src=x onerror="alert(1)"><script>alert(2)</script>'


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert path, "Install Chromium: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def press(page, name):
    """Tab to the control whose text starts so, which must show its focus, and use it."""
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("name => document.activeElement.innerText.trim().startsWith(name)", name):
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
            return page.keyboard.press("Enter")
    raise AssertionError(f"The keyboard does not reach {name}.")


def enter(page, label, text):
    expect(page.get_by_label(label)).to_be_focused()
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def arrive(page, heading):
    expect(page.locator("h1")).to_have_text(heading, timeout=30_000)
    page.wait_for_load_state()


def test_an_officer_erases_a_person_by_keyboard_alone_and_their_text_stays_text(browser, tenant, memory):
    said = memory.remember(HOSTILE, subject="ana")
    derived = memory.remember("Is fond of markup", subject="ana", derived_from=[said.id])
    page, trouble, fetched = browser.new_page(), [], []
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: fetched.append(request.url))

    page.goto(memory.url)
    enter(page, "Your key", tenant.client(role="officer").token.text)
    arrive(page, "Overview")
    press(page, "Find a person")
    arrive(page, "People")
    enter(page, "Their identifier", "ana")
    arrive(page, "ana")
    expect(page.get_by_text(HOSTILE)).to_be_visible()
    press(page, "Erase")
    page.keyboard.press("Tab")
    page.keyboard.insert_text("DSR-1")
    press(page, "Preview the erasure")
    arrive(page, "Erase ana?")
    expect(page.locator(".node")).to_have_count(2)
    expect(page.locator(".node title").first).to_have_text(HOSTILE)
    press(page, "Erase 2 memories")  # Unticked, so the browser stays, and moves to the box.
    expect(page.get_by_role("checkbox")).to_be_focused()
    assert memory.get(said.id) is not None
    page.keyboard.press("Space")
    press(page, "Erase 2 memories")
    arrive(page, "Erasure receipt")

    assert [memory.get(each.id) for each in (said, derived)] == [None, None]
    expect(page.get_by_role("button", name="Print")).to_be_visible()
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_be_hidden()
    expect(page.get_by_text("DSR-1")).to_be_visible()
    assert trouble == []
    assert all(url.startswith(memory.url) and "ana" not in url.removeprefix(memory.url) for url in fetched)


def test_it_fits_a_phone_and_turns_dark_without_scripts(browser, memory):
    memory.hold(subject="ana", case="A-very-long-case-reference-" + "9" * 30)
    page = browser.new_page(java_script_enabled=False, viewport={"width": 375, "height": 700}, color_scheme="light")
    page.goto(memory.url)
    page.get_by_label("Your key").fill(memory.token.text)
    page.get_by_role("button", name="Sign in").click()
    arrive(page, "Overview")
    light = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")

    page.get_by_role("button", name="Dark").click()

    expect(page.get_by_role("button", name="Light")).to_be_visible()
    for path in ("/", "/history", "/holds", "/policies"):
        page.goto(memory.url + path)
        assert page.evaluate("getComputedStyle(document.documentElement).backgroundColor") != light
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
