"""MLflow's UI over the store."""

import os
import sys

from aeroexp.store.store import Store


def serve(store: Store, port: int) -> None:
    """Become an MLflow server that only this machine can reach."""
    if store.uri.startswith("http"):
        print(f"The store is a server, which has the UI: {store.address}")
        return
    if store.database:
        store.database.create()
    page = f"http://127.0.0.1:{port}/#/experiments?workflowType=machine_learning"
    print(f"MLflow UI: {page}  (Ctrl-C stops it)", flush=True)
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")  # idle worker processes
    os.environ["MLFLOW_BACKEND_STORE_URI"] = store.uri  # anyone can read a command line
    options = ["--no-serve-artifacts", "--workers", "1"]
    address = ["--host", "127.0.0.1", "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options, *address])
