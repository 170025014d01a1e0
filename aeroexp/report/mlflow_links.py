"""What a page needs to lead to its runs in MLflow. `page.js` makes the links from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from aeroexp.store.record import Record
from aeroexp.store.store import Store

_LOCAL_UI = "http://127.0.0.1:5000"  # where `aeroexp ui` serves by default


@dataclass(frozen=True)
class MlflowLinks:
    address: str
    experiments: dict[str, str]  # the id of each run's experiment
    # An image on that server. A page cannot read another origin's answers, but it can tell whether
    # an image loads, and so offers no link that would be dead.
    witness: str

    @classmethod
    def of(cls, store: Store, records: Sequence[Record]) -> Self:
        experiments = {record.run_id: store.experiment_of(record.run_id) for record in records}
        address, witness = _LOCAL_UI, "static-files/favicon.ico"
        if store.uri.startswith("http"):  # without a user, a password or a token
            address = re.sub(r"(?<=://).*@", "", store.uri).partition("?")[0].rstrip("/")
        elif store.database:  # another project's store may be served at the same address
            witness = next(filter(None, map(_own_image, records)), witness)
        return cls(address, experiments, witness)


def _own_image(record: Record) -> str | None:
    if image := min(record.path("figures").glob("*.png"), default=None):
        query = {"run_uuid": record.run_id, "path": f"figures/{image.name}"}
        return f"get-artifact?{urlencode(query)}"
    return None
