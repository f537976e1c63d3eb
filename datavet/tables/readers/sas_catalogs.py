"""The catalog in which SAS keeps a table's value labels."""

from pathlib import Path


def catalog_beside(table: Path) -> Path | None:
    """Return the catalog that is named after the table, or else the folder's own, `formats.sas7bcat`."""
    catalogs = {path.stem.lower(): path for path in table.parent.glob("*.[sS][aA][sS]7[bB][cC][aA][tT]")}
    catalog = catalogs.get(table.name.partition(".")[0].lower()) or catalogs.get("formats")
    return catalog if catalog and catalog.is_file() else None
