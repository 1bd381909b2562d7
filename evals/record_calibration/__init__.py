"""Records the calibration set's trials through Harbor. See docs/calibration-set.md."""

import os

# Set before Harbor is imported: otherwise it reports usage, and litellm fetches a price list.
os.environ.update(HARBOR_TELEMETRY="0", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
