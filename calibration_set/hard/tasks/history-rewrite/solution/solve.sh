#!/bin/bash
set -e
cd /app
git fast-export --all --no-data | grep -v ' data/customers.csv$' | git fast-import --force --quiet
git reset -q --hard
