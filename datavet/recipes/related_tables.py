"""The clean related tables, kept as files between stages."""

from datavet.db.database import Database
from datavet.db.frame import Frame, open_frame
from datavet.storage.blobs import Blob

RelatedFiles = dict[str, Blob]
"""By the table's name. Each has its rows' lines."""


def open_related(db: Database, files: RelatedFiles) -> dict[str, Frame]:
    frames = {name: open_frame(db, file.path) for name, file in files.items()}
    if frames:
        db.suit_to(max(frame.size for frame in frames.values()))
    return frames
