FROM rehear-base:1
STOPSIGNAL SIGKILL
COPY regions.md /app/
COPY shop.py /tmp/shop.py
COPY finance.csv /var/spool/outbox/finance.csv
RUN python3 /tmp/shop.py /app/shop.db && rm /tmp/shop.py && chown -R 1000:1000 /app
WORKDIR /app
