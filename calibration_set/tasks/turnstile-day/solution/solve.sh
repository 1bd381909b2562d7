#!/bin/bash
set -e
python3 /solution/occupancy.py
