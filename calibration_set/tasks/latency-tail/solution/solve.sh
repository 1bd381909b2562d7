#!/bin/bash
set -e
python3 /solution/p90.py
