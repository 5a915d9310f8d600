"""Drives headless Chromium over its DevTools pipe, which needs no package and no port."""

import base64
import json
import os
import select
import shutil
import subprocess
from itertools import count

CHROMIUM = shutil.which("chromium")
_PATIENCE = 120
_FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # it cannot start as root otherwise, as in a container
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
]


class Browser:
    """One tab. ``events`` holds all that the browser has reported since ``open``."""

    def __init__(self, profile):
        # Chromium takes commands on descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            [
                "sh",
                "-c",
                'exec "$@" 3<&0 4>&1 >/dev/null',
                "sh",
                CHROMIUM,
                *_FLAGS,
                f"--user-data-dir={profile}",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._numbers, self._unread, self._session, self.events = count(1), b"", {}, []
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.communicate()

    def call(self, method, **params):
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != number:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, path, width=1200, **media):
        features = [{"name": x.replace("_", "-"), "value": value} for x, value in media.items()]
        self.call("Emulation.setEmulatedMedia", features=features)
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        self.wait_for("Page.loadEventFired")

    def wait_for(self, method, **wanted):
        while not any(wanted.items() <= x.items() for x in self.reported(method)):
            self._receive()

    def reported(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map(x => x.innerText)")

    def click(self, selector):
        self.evaluate(f"document.querySelector({selector!r}).click()")

    def type(self, selector, text):
        self.evaluate(
            f"for (const step of ['focus', 'select']) document.querySelector({selector!r})[step]()"
        )
        self.call("Input.insertText", text=text)

    def screenshot(self, height):
        width, full = self.evaluate("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": 0, "width": width, "height": min(height, full), "scale": 1}
        picture = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        return base64.b64decode(picture["data"])

    def _receive(self):
        pipe = self._process.stdout.fileno()
        while b"\0" not in self._unread:
            ready = select.select([pipe], [], [], _PATIENCE)[0]
            piece = os.read(pipe, 1 << 20) if ready else b""
            assert piece, "Chromium stopped answering."
            self._unread += piece
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message
