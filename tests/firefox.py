"""The stock Firefox, driven over WebDriver BiDi. Playwright needs a build of its own."""

import itertools
import json
import subprocess
from contextlib import contextmanager

from serving import program, wait_until
from websockets.sync.client import connect

_PREFERENCES = {
    "network.dns.disabled": True,  # so it reaches numeric addresses alone
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}
_FIND = """[...document.querySelectorAll(%s)].find((each) =>
    !each.disabled && each.checkVisibility() && (each.ariaLabel ?? each.textContent).includes(%s))"""


class Tab:
    def __init__(self, socket, downloads):
        self.downloads = downloads
        self.errors = []
        self._socket, self._numbers = socket, itertools.count()
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self._id = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **parameters):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(120))).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def act(self, method, **parameters):
        return self.send(method, context=self._id, **parameters)

    def open(self, url, width=1280, height=900):
        self.act("browsingContext.setViewport", viewport={"width": width, "height": height})
        self.act("browsingContext.navigate", url=url, wait="complete")

    def evaluate(self, script):
        answer = self.send(
            "script.evaluate", expression=script, target={"context": self._id}, awaitPromise=True
        )
        assert answer["type"] == "success", answer
        return answer["result"]

    def find(self, selector, text=""):
        """Waits for an enabled, visible element with that text, and brings it into view."""
        script = _FIND % (json.dumps(selector), json.dumps(text))
        wait_until(lambda: "sharedId" in self.evaluate(script))
        found = self.evaluate(f"((found) => (found.scrollIntoView({{block: 'center'}}), found))({script})")
        return {"sharedId": found["sharedId"]}

    def click(self, selector, text=""):
        move = {
            "type": "pointerMove",
            "x": 0,
            "y": 0,
            "origin": {"type": "element", "element": self.find(selector, text)},
        }
        actions = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.act("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def choose_file(self, selector, path):
        self.act(
            "input.setFiles",
            element={"sharedId": self.evaluate(f"document.querySelector('{selector}')")["sharedId"]},
            files=[str(path)],
        )


@contextmanager
def firefox(folder):
    """A tab, whose profile and downloads are in `folder`. An error in its scripts fails the test."""
    preferences = _PREFERENCES | {"browser.download.dir": str(folder)}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (folder / "user.js").write_text("".join(lines))
    call = [
        program("firefox-esr", "firefox"),
        "--headless",
        "--profile",
        folder,
        "--remote-debugging-port",
        "0",
    ]
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "BiDi listening" in line).split()[-1]
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                tab = Tab(socket, folder)
                yield tab
                assert not tab.errors, tab.errors
        finally:
            process.terminate()
