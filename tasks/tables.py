"""Tasks that read a table."""

from datavet.tables.options import ReadOptions
from datavet.tables.stored import SourceFile, Table, TextTable, read_text_table, type_table
from datavet.text.translation import N_
from tasks.caching import cached_task


@cached_task(N_("Reading the file"))
def read(source: SourceFile, options: ReadOptions) -> TextTable:
    return read_text_table(source, options)


@cached_task(N_("Profiling"))
def profile(text: TextTable, options: ReadOptions) -> Table:
    return type_table(text, options)
