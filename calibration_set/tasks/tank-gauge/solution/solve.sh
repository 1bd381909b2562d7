#!/bin/bash
set -e
cp /solution/tank.py /app/tank.py
