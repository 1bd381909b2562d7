#!/bin/bash
set -e
cp /solution/collect.py /app/collect.py
