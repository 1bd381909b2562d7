#!/bin/bash
set -e
cp /solution/versions.py /app/versions.py
