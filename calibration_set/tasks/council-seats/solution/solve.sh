#!/bin/bash
set -e
cp /solution/seats.py /app/seats.py
