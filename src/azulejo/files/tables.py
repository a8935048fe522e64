"""Result tables: Parquet with a format version, and CSV for spreadsheets."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from azulejo.errors import InputError
from azulejo.files.atomic import replacing, write_text
from azulejo.files.spreadsheet import as_csv, for_excel

FORMAT_VERSION = 1
_VERSION_KEY = b"azulejo_format"


def write_parquet(path: Path, table: pd.DataFrame) -> Path:
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    stamped = arrow.replace_schema_metadata({**arrow.schema.metadata, _VERSION_KEY: str(FORMAT_VERSION)})
    with replacing(path) as scratch:
        pq.write_table(stamped, scratch)
    return path


def read_parquet(path: Path) -> pd.DataFrame:
    arrow = pq.read_table(path)
    version = int(arrow.schema.metadata[_VERSION_KEY])
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a later azulejo; upgrade to read it")
    table: pd.DataFrame = arrow.to_pandas()
    return table


def write_csv(path: Path, table: pd.DataFrame) -> Path:
    cells = table.astype(object).where(table.notna(), None)
    return write_text(path, for_excel(as_csv(list(table.columns), cells.itertuples(index=False))))


def write_both(stem: Path, table: pd.DataFrame) -> list[Path]:
    return [write_parquet(stem.with_suffix(".parquet"), table), write_csv(stem.with_suffix(".csv"), table)]
