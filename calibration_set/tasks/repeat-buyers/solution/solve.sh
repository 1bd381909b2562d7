#!/bin/bash
set -e
cp /solution/streaks.sql /app/streaks.sql
