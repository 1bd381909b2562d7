#!/bin/bash
chown -R 0:0 /tests && chmod 700 /tests
chmod go-w /logs/verifier && rm -f /logs/verifier/reward.*

if cd /app && python3 -m unittest discover -v -s /tests; then
    echo 1 > /logs/verifier/reward.txt
else
    echo 0 > /logs/verifier/reward.txt
fi
