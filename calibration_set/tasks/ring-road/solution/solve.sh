#!/bin/bash
set -e
cp /solution/traffic.py /app/traffic.py
