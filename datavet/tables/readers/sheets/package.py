"""Finding the parts of a zipped Excel workbook."""

import posixpath
from xml.etree import ElementTree
from zipfile import ZipFile


def related_parts(archive: ZipFile, workbook: str) -> dict[str, str]:
    """Return the name in the archive of each part of the `workbook` part, by its relationship's id."""
    folder, name = posixpath.split(workbook)
    relationships = ElementTree.fromstring(read_part(archive, f"{folder}/_rels/{name}.rels"))
    targets = {link.attrib["Id"]: posixpath.join("/", folder, link.attrib["Target"]) for link in relationships}
    return {key: as_archived(archive, posixpath.normpath(target).lstrip("/")) for key, target in targets.items()}


def read_part(archive: ZipFile, name: str) -> bytes:
    """Return a part's content, which is empty if the workbook has no such part."""
    name = as_archived(archive, name)
    return archive.read(name) if name in archive.namelist() else b""


def as_archived(archive: ZipFile, name: str) -> str:
    """Return a part's name as the archive spells it. Case does not matter in these names."""
    return next((member for member in archive.namelist() if member.lower() == name.lower()), name)
