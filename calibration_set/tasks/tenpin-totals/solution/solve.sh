#!/bin/bash
set -e
cp /solution/bowling.py /app/bowling.py
