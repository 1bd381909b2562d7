#!/bin/bash
set -e
python3 /solution/bill.py
