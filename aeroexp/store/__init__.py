"""Where runs are kept. The only user of MLflow."""

import logging
import os

# MLflow reads these when it is imported; the user's own values win.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")  # one for every file
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")  # with its password
# It logs a traceback for each database error that it then raises, and we report.
logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)
