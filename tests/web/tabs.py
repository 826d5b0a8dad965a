"""What a person does in a browser's tab."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector("#text").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def follow(tab, name):
    tab.get_by_role("link", name=name).first.click()


def sign_in(tab, key):
    tab.get_by_label("API key").fill(key)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("button", name="Sign out")).to_be_visible()


def press_twice(tab, name):
    """A double click as it is with no script: the form arrives twice, and only the second answer is shown."""

    def send_before(route):
        if route.request.is_navigation_request() and route.request.method == "POST":
            assert route.fetch(max_redirects=0).status == 303
        route.continue_()

    tab.route("**/*", send_before)
    with tab.expect_navigation():
        press(tab, name)
    tab.unroute("**/*")


def sees(tab, text, part="main"):
    expect(tab.locator(part)).to_contain_text(text)


def serious_faults(tab):
    violations = Axe().run(tab).response["violations"]
    faults = [
        (each["id"], each["nodes"][0]["html"]) for each in violations if each["impact"] in ("serious", "critical")
    ]
    if tab.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append(("wider than the screen", ""))
    return [(tab.url, *fault) for fault in faults]
