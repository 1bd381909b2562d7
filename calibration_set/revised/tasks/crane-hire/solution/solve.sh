#!/bin/bash
set -e
cp /solution/hire.py /app/hire.py
