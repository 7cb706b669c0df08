"""Git repositories for tests."""

import subprocess
from pathlib import Path


def commit_all(folder: Path) -> None:
    git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
