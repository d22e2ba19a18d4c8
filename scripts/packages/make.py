"""Packs a built tree as an archive, a wheel and two npm tarballs: `make.py TREE FOLDER`.

The tree has `bin`, `share`, and the two files of licences. The archive takes its name, and all
else that is in it.
"""

import hashlib
import json
import sys
from pathlib import Path

import binary
from archives import Files, files_in, under, write_tarball, write_wheel

CLIENTS = Path(__file__).resolve().parents[2] / "host/clients"
MANIFEST = json.loads((CLIENTS / "node/package.json").read_bytes())
LICENCES = ["LICENSE", "THIRD-PARTY-LICENCES"]


class Release:
    def __init__(self, tree: Path, folder: Path) -> None:
        self.tree, self.folder = tree, folder
        self.program = tree / "bin/hookcell"
        self.version = binary.version(self.program)
        self.platform = binary.platform(self.program)
        self.licences: Files = {name: tree / name for name in LICENCES}
        self.npm_platform = f"{self.platform.os}-{self.platform.cpu}"

    def archive(self) -> Path:
        files = under(self.tree.name, files_in(self.tree))
        return write_tarball(self.folder / f"{self.tree.name}.tar.gz", files)

    def wheel(self) -> Path:
        """An installer puts `scripts` in its prefix's `bin`, and `data` in the prefix itself."""
        name, tags = f"hookcell-{self.version}", self.platform.wheel_tag
        metadata = headers(
            ("Metadata-Version", "2.4"),
            ("Name", "hookcell"),
            ("Version", self.version),
            ("Summary", MANIFEST["description"]),
            ("License-Expression", MANIFEST["license"]),
            *(("License-File", licence) for licence in LICENCES),
            ("Requires-Python", ">=3.11"),
        )
        wheel = headers(
            ("Wheel-Version", "1.0"),
            ("Generator", "hookcell"),
            ("Root-Is-Purelib", "false"),
            *(("Tag", f"py3-none-{tag}") for tag in tags.split(".")),
        )
        files: Files = {
            **files_in(CLIENTS / "python", "hookcell/*.*"),
            f"{name}.data/scripts/hookcell": self.program,
            **under(f"{name}.data/data/share", files_in(self.tree / "share")),
            **under(f"{name}.dist-info/licenses", self.licences),
            f"{name}.dist-info/METADATA": metadata,
            f"{name}.dist-info/WHEEL": wheel,
        }
        path = self.folder / f"{name}-py3-none-{tags}.whl"
        return write_wheel(path, files, record=f"{name}.dist-info/RECORD")

    def npm_program(self) -> Path:
        manifest = {
            "name": f"@hookcell/{self.npm_platform}",
            "description": f"The hookcell program for {self.npm_platform}",
            "license": MANIFEST["license"],
            "os": [self.platform.os],
            "cpu": [self.platform.cpu],
            **({"libc": [self.platform.libc]} if self.platform.libc else {}),
            # Yarn would otherwise keep it in a zip file, from which it cannot run.
            "preferUnplugged": True,
        }
        files = files_in(self.tree, "bin/*") | files_in(self.tree, "share/**/*")
        return self.npm(
            f"hookcell-{self.npm_platform}", manifest, files | self.licences
        )

    def npm_client(self) -> Path:
        """It names only the platform that was built, so that npm asks a registry for no other."""
        programs = {f"@hookcell/{self.npm_platform}": self.version}
        files = files_in(CLIENTS / "node") | {"LICENSE": self.tree / "LICENSE"}
        return self.npm(
            "hookcell", MANIFEST | {"optionalDependencies": programs}, files
        )

    def npm(self, name: str, manifest: dict[str, object], files: Files) -> Path:
        text = json.dumps(manifest | {"version": self.version}, indent=2) + "\n"
        files = under("package", files | {"package.json": text.encode()})
        return write_tarball(self.folder / f"{name}-{self.version}.tgz", files)


def headers(*fields: tuple[str, str]) -> bytes:
    return "".join(f"{name}: {value}\n" for name, value in fields).encode()


def main(tree: str, folder: str) -> None:
    release = Release(Path(tree).resolve(), Path(folder).resolve())
    release.folder.mkdir(parents=True, exist_ok=True)
    for make in release.archive, release.wheel, release.npm_program, release.npm_client:
        path = make()
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        Path(f"{path}.sha256").write_text(f"{digest}  {path.name}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
