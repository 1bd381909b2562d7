#!/bin/bash
set -e
cp /solution/league.py /app/league.py
