#!/bin/bash
chown -R 0:0 /tests && chmod 700 /tests
chmod go-w /logs/verifier && rm -f /logs/verifier/reward.*

if python3 -I /tests/test_outputs.py; then
    echo 1 > /logs/verifier/reward.txt
else
    echo 0 > /logs/verifier/reward.txt
fi
