"""Where runs are kept. The only user of MLflow."""

import os

# MLflow reads these when it is imported; the user's own values win.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
