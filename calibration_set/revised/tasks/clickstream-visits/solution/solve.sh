#!/bin/bash
set -e
cp /solution/visits.sh /app/visits.sh
