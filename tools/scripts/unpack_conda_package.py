"""Unpacks one package of conda-forge, without its dependencies, into FOLDER/prefix.

Usage: unpack_conda_package.py SPECIFICATION FOLDER
"""

import asyncio
import sys
from pathlib import Path

import rattler

# Headers are the same on every platform.
PLATFORM = "linux-64"


async def unpack(specification: str, folder: Path) -> None:
    gateway = rattler.Gateway(cache_dir=folder / "index")
    found = await gateway.query(["conda-forge"], [PLATFORM], [specification], recursive=False)
    records = [record for records in found for record in records]
    if not records:
        sys.exit(f"conda-forge has no {specification}")
    await rattler.install(
        records[:1], folder / "prefix", cache_dir=folder / "packages", show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(unpack(sys.argv[1], Path(sys.argv[2])))
