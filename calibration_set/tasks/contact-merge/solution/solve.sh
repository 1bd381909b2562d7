#!/bin/bash
set -e
cp /solution/households.py /app/households.py
