"""Writing a SAS catalog with ReadStat, which pyreadstat holds but offers no function for."""

import ctypes
from ctypes import c_char_p, c_double, c_size_t, c_ssize_t, c_void_p
from pathlib import Path

import pytest
from pyreadstat import _readstat_writer

DOUBLE = 5


def write_catalog(path, name, labels):
    readstat = ctypes.CDLL(_readstat_writer.__file__)
    if not hasattr(readstat, "readstat_begin_writing_sas7bcat"):
        pytest.skip("This build of pyreadstat does not export ReadStat's functions")
    pieces = []

    @ctypes.CFUNCTYPE(c_ssize_t, c_void_p, c_size_t, c_void_p)
    def collect(start, size, __):
        pieces.append(ctypes.string_at(start, size))
        return size

    readstat.readstat_writer_init.restype = readstat.readstat_add_label_set.restype = c_void_p
    writer = c_void_p(readstat.readstat_writer_init())
    readstat.readstat_set_data_writer(writer, collect)
    label_set = c_void_p(readstat.readstat_add_label_set(writer, DOUBLE, c_char_p(name.encode())))
    for code, label in labels.items():
        readstat.readstat_label_double_value(label_set, c_double(code), c_char_p(label.encode()))
    readstat.readstat_begin_writing_sas7bcat(writer, None)
    readstat.readstat_end_writing(writer)
    readstat.readstat_writer_free(writer)
    Path(path).write_bytes(b"".join(pieces))
