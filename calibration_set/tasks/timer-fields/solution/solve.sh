#!/bin/bash
set -e
cp /solution/cronfield.py /app/cronfield.py
