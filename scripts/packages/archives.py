"""Writes tarballs and wheels, with no trace of who owned the files or who could read them."""

import base64
import csv
import hashlib
import io
import stat
import tarfile
import time
import zipfile
from pathlib import Path

# By each file's path in the archive.
Files = dict[str, Path | bytes]


def files_in(folder: Path, pattern: str = "**/*") -> Files:
    paths = (path for path in sorted(folder.glob(pattern)) if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def under(prefix: str, files: Files) -> Files:
    return {f"{prefix}/{name}": file for name, file in files.items()}


def write_tarball(path: Path, files: Files) -> Path:
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for name, file in files.items():
            data, entry = contents(file), tarfile.TarInfo(name)
            entry.size, entry.mode, entry.mtime = (
                len(data),
                mode(file),
                int(time.time()),
            )
            archive.addfile(entry, io.BytesIO(data))
    return path


def write_wheel(path: Path, files: Files, record: str) -> Path:
    """Adds `record`, which lists every file with its digest."""
    listing = io.StringIO()
    rows = csv.writer(listing, lineterminator="\n")
    for name, file in files.items():
        data = contents(file)
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
        rows.writerow([name, f"sha256={digest.decode()}", len(data)])
    rows.writerow([record, "", ""])
    with zipfile.ZipFile(path, "w") as archive:
        for name, file in (files | {record: listing.getvalue().encode()}).items():
            entry = zipfile.ZipInfo(name, time.gmtime()[:6])
            entry.external_attr = (stat.S_IFREG | mode(file)) << 16
            archive.writestr(entry, contents(file), zipfile.ZIP_DEFLATED)
    return path


def contents(file: Path | bytes) -> bytes:
    return file.read_bytes() if isinstance(file, Path) else file


def mode(file: Path | bytes) -> int:
    is_program = isinstance(file, Path) and file.stat().st_mode & stat.S_IXUSR
    return 0o755 if is_program else 0o644
