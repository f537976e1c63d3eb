"""The values on which a study was planned."""

from datavet.records import Record
from datavet.storage.blobs import Blob
from datavet.tables.stored import Repaired, Table


class StudiedTable(Record):
    """A waiting study's journal keeps this. If a later release read the file otherwise, other rows would be sealed."""

    file: Blob
    names: tuple[str, ...]
    repairs: tuple[str, ...]
    units: dict[str, str]

    def in_place_of(self, table: Table) -> Table:
        """Return the table as it is read now, with these values."""
        if table.file == self.file:
            return table
        return table.model_copy(
            update={"file": self.file, "cells": table.cells.model_copy(update={"names": self.names})}
        )


def studied_table(repaired: Repaired) -> StudiedTable:
    table = repaired.table
    return StudiedTable(file=table.file, names=table.cells.names, repairs=repaired.notes, units=repaired.units)
