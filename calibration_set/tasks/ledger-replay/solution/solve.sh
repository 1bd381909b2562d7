#!/bin/bash
set -e
python3 /solution/close.py
