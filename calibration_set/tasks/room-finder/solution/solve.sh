#!/bin/bash
set -e
cp /solution/slots.py /app/slots.py
