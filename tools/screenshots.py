"""Photographs VS Code on a slow kernel, for the README and the docs: `make screenshots`."""

import os
import shutil
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Browser, expect

from tests.support import vscode

REPOSITORY = Path(__file__).resolve().parents[1]
WIDTH, HEIGHT = 1720, 540
THEMES = {"dark": "Dark Modern", "light": "Light Modern"}
# The title bar and breadcrumbs would show where the temporary copy lies.
PLAIN_WINDOW = {
    "breadcrumbs.enabled": False,
    "editor.hover.above": False,
    "editor.matchBrackets": "never",
    "editor.occurrencesHighlight": "off",
    "editor.stickyScroll.enabled": False,
    "window.commandCenter": False,
    "window.title": " ",
    "workbench.activityBar.location": "hidden",
}
TRANSPOSE = """\
// Transposes an n by n matrix, a tile at a time.
// ptxbuild: arch=sm_80 block=32,32
constexpr int TILE = 32;

__global__ void transpose(float *out, const float *in, int n) {
  __shared__ float tile[TILE][TILE];
  const int x = threadIdx.x, y = threadIdx.y;
  const int left = blockIdx.x * TILE;

  for (int top = 0; top < n; top += TILE) {
    tile[y][x] = in[(top + y) * n + left + x];
    __syncthreads();
    float value = tile[x][y];
    out[(left + y) * n + top + x] = value;
    __syncthreads();
  }
}
"""


def photograph(browser: Browser, installed: Path, look: str) -> None:
    (project := installed / look / "kernels").mkdir(parents=True)
    (project / "transpose.cu").write_text(TRANSPOSE)
    environment = {**os.environ, "VIRTUAL_ENV": sys.prefix}
    settings = PLAIN_WINDOW | {"workbench.colorTheme": THEMES[look]}
    data = installed / look / "data"
    with vscode.serve(installed, data, environment, settings, trusts_all=True) as address:
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        window = vscode.Window(page, address, project)
        window.open("transpose.cu")
        window.run("View: Toggle Primary Side Bar Visibility")
        expect(window.source.root).to_contain_text("occupancy")
        window.source.click_line("float value")
        window.run("ptxbuild: Show SASS")
        window.preview.expect_highlighted("LDS")
        page.keyboard.press("Home")
        window.run("Show or Focus Hover")
        expect(window.hover).to_contain_text("bank-conflict")
        expect(window.hover).to_contain_text("Quick Fix")
        page.mouse.move(0, 0)
        top = page.locator(".part.editor").bounding_box()["y"]
        area = {"x": 0, "y": top, "width": WIDTH, "height": HEIGHT - top}
        picture = Image.open(BytesIO(page.screenshot(clip=area))).convert("RGB")
        page.close()
    small = picture.quantize(method=Image.Quantize.FASTOCTREE)
    small.save(REPOSITORY / "docs" / "images" / f"vscode-{look}.png", optimize=True)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Chromium is not on PATH")
    with TemporaryDirectory() as folder, vscode.chromium(chromium) as browser:
        vscode.install_extension(Path(folder))
        for look in THEMES:
            photograph(browser, Path(folder), look)


if __name__ == "__main__":
    main()
