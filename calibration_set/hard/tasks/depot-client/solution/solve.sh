#!/bin/bash
set -e
cd /app
python3 - <<'EOF'
import ast
import re
from pathlib import Path

for path in Path("depot").glob("*/*.py"):
    text = path.read_text()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("net.fetch", "fetch", "download"):
            given = dict(zip(["url", "timeout", "retries"], node.args)) | {k.arg: k.value for k in node.keywords}
            given = {"timeout": "30", "retries": "0"} | {key: ast.unparse(value) for key, value in given.items()}
            new = "net.request({url}, timeout_ms=round({timeout} * 1000), attempts={retries} + 1)".format(**given)
            text = text.replace(ast.get_source_segment(path.read_text(), node), new)
    text = re.sub(r"from depot.net import fetch.*\n", "", text)
    path.write_text(re.sub(r"net.fetch, timeout=([\d.]+)", r"net.request, timeout_ms=round(\1 * 1000)", text))
net = Path("depot/net.py")
net.write_text(net.read_text().partition("\n\ndef fetch")[0])
EOF
