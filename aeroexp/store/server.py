"""MLflow's UI over the store, opening on the runs."""

import json
import logging
import os
import socket
import threading
import urllib.request
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from aeroexp.errors import UserError
from aeroexp.store.store import Store

_HOST, _USUAL_PORTS = "127.0.0.1", range(5000, 5020)
Views = Callable[[], Mapping[str, Any]]  # MLflow's view of the runs, by experiment id
# MLflow keeps these choices in the browser, and starts from those for language models, with a chat
# over a third of the page. What the user has chosen there since is left as it is.
_FIRST_VISIT = """views => {
  const offer = (key, value) => localStorage.getItem(key) ?? localStorage.setItem(key, value);
  offer("mlflow.workflowType_v1", '"machine_learning"');
  offer("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", "true");
  for (const [id, view] of Object.entries(views))
    offer(`MLflowLocalStorage-1.1-ExperimentPage-["${id}"]-ReactComponentState`,
      JSON.stringify(view));
}"""


def listen(port: int | None) -> socket.socket:
    """On a socket that only this machine can reach."""
    for each in _USUAL_PORTS if port is None else [port]:
        try:
            return socket.create_server((_HOST, each))
        except (OSError, OverflowError) as error:
            cause = (
                os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
            )
    raise UserError(f"Cannot listen on port {each}: {cause}. Choose another with --port.")


def serve(
    store: Store, listener: socket.socket, views: Views, ready: Callable[[str], None]
) -> None:
    """Until Ctrl-C. `ready` gets the server's address once it has answered a request."""
    import uvicorn

    address = f"http://{_HOST}:{listener.getsockname()[1]}/"

    def announce() -> None:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"{address}health"):
            ready(address)

    server = uvicorn.Server(uvicorn.Config(_app(store, views), log_level="warning"))
    threading.Thread(target=announce, daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run([listener])


def _app(store: Store, views: Views) -> Any:
    """MLflow's own application, with a script in its page."""
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    from flask import Response, request
    from mlflow import server

    os.environ[server.BACKEND_STORE_URI_ENV_VAR] = store.uri
    os.environ[server.REGISTRY_STORE_URI_ENV_VAR] = store.uri
    artifacts = store.database.artifacts if store.database else os.path.abspath("mlruns")  # noqa: PTH100
    os.environ[server.ARTIFACT_ROOT_ENV_VAR] = str(artifacts)

    # The page asks for a cloud's download link before each file, and does well without one.
    handlers = logging.getLogger("mlflow.server.handlers")
    handlers.addFilter(lambda record: "Presigned download" not in record.getMessage())

    @server.app.after_request
    def with_script(response: Response) -> Response:
        if request.path != "/" or response.status_code not in (200, 304):
            return response
        page = server.app.open_resource(f"{server.app.static_folder}/index.html", "rt")
        with page:
            settings = json.dumps(views()).replace("<", "\\u003c")
            text = page.read().replace(
                "<head>", f"<head><script>({_FIRST_VISIT})({settings})</script>", 1
            )
        return Response(text, headers={"Cache-Control": "no-store"}, mimetype="text/html")

    with warnings.catch_warnings(action="ignore"):  # of MLflow's own use of its libraries
        from mlflow.server.fastapi_app import app

    return app
