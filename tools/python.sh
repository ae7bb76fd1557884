#!/usr/bin/env bash
# Runs the Python of the environment that ./dev creates.
exec "$MORPHO_ENVIRONMENT/bin/python" "$@"
