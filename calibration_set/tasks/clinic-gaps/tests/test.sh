#!/bin/bash
set -uo pipefail
chown -R 0:0 /tests && chmod 700 /tests
chmod go-w /logs/verifier && rm -f /logs/verifier/reward.*

if python3 -I /tests/test_outputs.py 2>&1 | tee /tests/unittest.log; then
    echo 1 > /logs/verifier/reward.txt
else
    echo 0 > /logs/verifier/reward.txt
fi
